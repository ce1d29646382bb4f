"""Runs one operation, and crashes and recovers it at every step."""

import random
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ccs import api
from journal.records import Discard, Edit
from tests.crash import promises
from tests.crash.actors import Actor, BusyApp, TheHookFires
from tests.crash.content import Owed, View, assert_nothing_lost, assert_saved_rows_stay
from tests.crash.crashing import power_losses, record_steps
from tests.crash.reach import Prober
from tests.crash.world import OWN, workspace

ALL_ALONG = range(0, 10_000, 7)
tally = Counter()


class Depth(NamedTuple):
    steps: float = 1  # the share of steps at which it is killed; the end is always checked
    power_cuts: float = 1  # the share of those at which it also loses power
    samples: int = 2  # of the subsets of many unsynced changes
    second_crashes: float = 0  # the share of recoveries that are themselves crashed


class Trouble(NamedTuple):
    before: tuple = ()  # actors who act before the plan is made
    during: Actor | None = None
    at: float = 0  # how far into the operation
    between: Actor | None = None  # acts between the crash and the recovery


class Failure(NamedTuple):
    error: Exception
    op_type: str
    phase: str  # the last that was logged before the crash
    disturbed: bool  # an actor acted after the plan was made

    @property
    def kind(self):
        is_ours = isinstance(self.error, AssertionError) and ": " in str(self.error)
        return str(self.error).partition(": ")[0] if is_ours else type(self.error).__name__


class Crasher:
    """Finds the states in which a crash can leave some work. A subclass says what follows each."""

    def __init__(self, disk, trouble, depth, seed, on_failure):
        self.disk = disk
        self.trouble = trouble
        self.depth = depth
        self.chance = random.Random(seed)
        self.on_failure = on_failure
        self.untouched = disk.after_kill()
        self.before = View(disk)
        self.seen = set()

    @cached_property
    def _prober(self):
        return Prober(self.untouched, self.before)

    def _crash_at_each(self, moments, between, again):
        for killed, owed in moments:
            is_end = killed is moments[-1][0]
            if not is_end and self.chance.random() >= self.depth.steps:
                continue
            states = [killed]
            if self.chance.random() < self.depth.power_cuts:
                states += power_losses(killed, self.chance, self.depth.samples)
            for crashed in states:
                view = View(crashed)
                history = frozenset(view.tree.items()), crashed.unsynced, owed, bool(between)
                if history not in self.seen:
                    self.seen.add(history)
                    left = owed.after_crash(view, power_cut=crashed is not killed)
                    self._history(crashed.after_kill(), view, left, between, again)


class Explorer(Crasher):
    def __init__(self, disk, plan, planner, once_lacking, *arguments):
        """`planner` makes the plan again on another disk, since a plan reads from its own.

        `once_lacking` are the transcripts that a row has lacked, earlier in the story.
        """
        super().__init__(disk, *arguments)
        self.plan = plan
        self.planner = planner
        self.once_lacking = once_lacking
        self.earlier_ops = set(disk.names(f"{OWN}/ops"))
        # Undoing a repair gives a file back the private name that it was found under.
        self.planned = {effect.path for group in plan.groups for effect in group.effects}
        self.recovered = []  # the disks on which recovery kept something

    def run(self):
        during, between = self.trouble.during, self.trouble.between
        owed, interference = Owed.at_start(self.before), ()
        if during:
            interference = during.ready(self.disk, self.plan), self._due(owed), during.destroys
        between = between and between.ready(self.disk, self.plan)
        outcome, moments = record_steps(
            self.disk, lambda: self._apply(self.disk, self.plan), owed, *interference
        )
        self.after = View(self.disk)
        begun = set(self.disk.names(f"{OWN}/ops")) - self.earlier_ops
        # Only another writer can make a fresh plan stale, or stop an operation.
        unhindered = "completed" if self.plan.groups else "nothing_to_do"
        assert during or outcome.result == unhindered, f"not completed: {outcome}"
        if begun:
            (self.op_id,) = begun
            tally[self.plan.op_type] += 1
            self._crash_at_each(moments, between, again=True)
            if not promises.logged(self.after, self.op_id).finished:
                tally["stopped by an actor"] += 1
                self._recover(self.disk)
        return outcome

    def _workspace(self, disk):
        return workspace(disk, app_open=isinstance(self.trouble.during, BusyApp))

    def _apply(self, disk, plan):
        try:
            return api.apply(self._workspace(disk), plan)
        except api.Refusal as refusal:
            return api.Outcome(self.plan.op_type, "refused", refusal=str(refusal))

    def _recover(self, disk):
        try:
            return api.recover(self._workspace(disk), apply=True)
        except api.Refusal as refusal:
            raise AssertionError(f"recovery stuck: {refusal}") from None

    def _due(self, owed):
        if isinstance(self.trouble.during, BusyApp):
            return ALL_ALONG
        rehearsal = self.disk.after_kill()
        plan = self.planner(rehearsal)
        _, moments = record_steps(rehearsal, lambda: self._apply(rehearsal, plan), owed)
        return [int(self.trouble.at * len(moments))]

    @cached_property
    def _may_be_stranded(self):
        """A person may point a row at a conversation filed elsewhere, and copy that row.

        Undoing a mend brings back what was wrong.
        """
        plan, stranded = self.plan, set(self.before.stranded_rows)
        undoes = plan.summary.split()[1] if plan.undoes else None
        if plan.op_type == "repoint" or undoes == "Point" or (stranded and plan.op_type != "move"):
            stranded |= self.planned
        if undoes in ("Restore", "Repair"):
            rehearsal = self.untouched.after_kill()
            self._apply(rehearsal, self.planner(rehearsal))
            stranded |= View(rehearsal).stranded_rows.keys()
        return stranded

    @cached_property
    def _withdraws(self):
        """Only an exclusion may leave less to restore."""
        return self.plan.summary.removeprefix("Redo: ").startswith("Keep ")

    @cached_property
    def _only_tidies(self):
        """Whether all must be restorable even at the moment of the crash."""
        effects = (effect for group in self.plan.groups for effect in group.effects)
        return not self._withdraws and any(isinstance(each, Discard) for each in effects)

    def _was_saved_again(self, row, owed, log):
        """The app brought back a row whose removal was committed, as it could at any later time."""
        groups = (group for n, group in enumerate(self.plan.groups) if n not in log.held)
        edits = (e for group in groups for e in group.effects if isinstance(e, Edit))
        removed = any(edit.path == row and edit.after is None for edit in edits)
        return log.committed and removed and row in dict(owed.saved_rows)

    def _was_lacking_before(self, row, transcript, owed, log):
        """Going back may take out a transcript that no row had without this operation."""
        copied_in = row not in self.before.tree and row in dict(owed.saved_rows)
        held = (effect.path for n in log.held for effect in self.plan.groups[n].effects)
        if copied_in and (not log.committed or row in held):
            return transcript not in self.before.tree
        return self.plan.summary.startswith("Undo: Share") and transcript in self.once_lacking

    def _history(self, disk, view, owed, between, again):
        log = promises.logged(view, self.op_id)
        unfinished = bool(log.phases) and not log.finished
        crash_again = again and unfinished and self.chance.random() < self.depth.second_crashes
        # With two crashes, the actor acts after either.
        later = between if crash_again and self.chance.random() < 0.5 else None
        later_moments = []
        try:
            assert_nothing_lost(view, owed, self.before)
            promises.assert_no_transcript_in_journal(view)
            promises.assert_keys_are_kept(view)
            if not owed.disturbed and self._only_tidies:
                self._prober.assert_still_restorable(disk, view)
            if between and unfinished and not later:
                owed = owed.after(between, disk)
                view = View(disk)
            reach = self._prober.reach(disk, view) if owed.disturbed else None
            if crash_again:
                recovery, later_moments = record_steps(disk, lambda: self._recover(disk), owed)
            else:
                recovery = self._recover(disk)
            self._check_recovered(disk, owed, log, reach, recovery)
        except Exception as error:
            phase = log.phases[-1] if log.phases else "unborn"
            self.on_failure(Failure(error, self.plan.op_type, phase, owed.disturbed))
        tally["histories"] += 1
        tally["with a second crash"] += not again
        tally["with an actor"] += owed.disturbed
        self._crash_at_each(later_moments, later, again=False)

    def _check_recovered(self, disk, owed, crashed, reach_before, recovery):
        view = View(disk)
        log = promises.logged(view, self.op_id)
        assert_nothing_lost(view, owed, self.before)
        assert_saved_rows_stay(view, owed)
        promises.assert_last_turns_resume(view)
        self._check_ending(disk, crashed, log)
        stranded = [
            row
            for row, transcript in view.stranded_rows.items()
            if row not in self._may_be_stranded
            and not owed.excuses(row, transcript)
            and not self._was_lacking_before(row, transcript, owed, log)
            and not self._was_saved_again(row, owed, log)
        ]
        assert not stranded, f"row stranded: {stranded}"
        strays = promises.private_names(view) - self.before.tree.keys() - self.planned
        assert strays <= log.kept, f"stray unreported: {strays - log.kept}"
        if owed.disturbed or crashed.finished:
            self._check_reach(disk, view, owed, log, reach_before)
        if not owed.disturbed:
            self._check_all_or_nothing(view, log, strays or recovery.held)
        if log.kept:
            self.recovered.append(disk)

    def _check_ending(self, disk, crashed, log):
        ending = ["completed" if crashed.committed else "rolled_back"] if crashed.phases else []
        assert log.phases[-1:] == ending, f"wrong ending: {crashed.phases} became {log.phases}"
        begun = set(disk.names(f"{OWN}/ops")) - self.earlier_ops
        if ending and isinstance(self.trouble.between, TheHookFires):
            begun &= {self.op_id}
        assert begun == ({self.op_id} if ending else set()), f"wrong ending: logs of {begun}"
        left = api.recover(self._workspace(disk)).operations
        assert not left, f"recovery stuck: {left}"

    def _check_reach(self, disk, view, owed, log, reach_before):
        if log.committed and self.plan.summary.startswith("Undo: Repair"):
            return  # it was asked to hide again what the repair had found
        if reach_before:
            after = self._prober.reach(disk, view)
            self._prober.assert_no_less(reach_before, after, rolled_back=not log.committed)
        # A rollback may take away a new pack, whose twin an actor has meanwhile destroyed.
        if self._only_tidies or not (self._withdraws or (owed.disturbed and not log.committed)):
            self._prober.assert_still_restorable(disk, view, reach_before)
        self._prober.assert_kept_is_reachable(disk, view, owed, log.kept)

    def _check_all_or_nothing(self, view, log, leftovers):
        assert not leftovers, f"kept needlessly: {leftovers}"
        if log.committed and self.trouble.during:
            return  # `after` shows the work of an actor who has not acted in this history
        found = promises.visible(view)
        expected = promises.visible(self.after if log.committed else self.before)
        assert found == expected, f"half done: {dict(found.items() ^ expected.items()).keys()}"
