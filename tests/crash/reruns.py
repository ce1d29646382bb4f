"""Crashes a command that is several operations, and then has it run again, as its user would.

The hook is one: nobody recovers it, so its next run must settle what the last one left.
"""

from ccs import api
from tests.crash import promises
from tests.crash.content import Owed, View, assert_nothing_lost
from tests.crash.crashing import record_steps
from tests.crash.explorer import Crasher, Failure, tally
from tests.crash.world import OWN, workspace


class Rerunner(Crasher):
    def __init__(self, disk, name, command, check, *arguments):
        """`command` and `check` take a disk. The check is of what a whole run achieves."""
        super().__init__(disk, *arguments)
        self.name, self.command, self.check = name, command, check
        self.unfinished = self._unfinished(self.before)

    def run(self):
        between = self.trouble.between and self.trouble.between.ready(self.disk, None)
        owed = Owed.at_start(self.before)
        _, moments = record_steps(self.disk, lambda: self.command(self.disk), owed)
        tally[self.name] += 1
        self._crash_at_each(moments, between, again=False)

    def _unfinished(self, view):
        ids = {path.split("/")[-2] for path in view.journal if path.endswith("/log.jsonl")}
        logs = {op_id: promises.logged(view, op_id) for op_id in ids}
        return {op_id for op_id, log in logs.items() if log.phases and not log.finished}

    def _history(self, disk, view, owed, between, again):
        try:
            assert_nothing_lost(view, owed, self.before)
            promises.assert_no_transcript_in_journal(view)
            promises.assert_keys_are_kept(view)
            if between:
                owed = owed.after(between, disk)
            self.command(disk)
            self._check_run_again(disk, owed)
        except Exception as error:
            self.on_failure(Failure(error, self.name, "any step", owed.disturbed))
        tally["histories"] += 1
        tally["with an actor"] += owed.disturbed

    def _check_run_again(self, disk, owed):
        view = View(disk)
        assert_nothing_lost(view, owed, self.before)
        left = self._unfinished(view)
        assert left == self.unfinished, f"recovery stuck: {left ^ self.unfinished}"
        self.check(disk)
        if left:  # a person's own operation, which only they recover
            api.recover(workspace(disk), apply=True)
            view = View(disk)
            assert_nothing_lost(view, owed, self.before)
            self.check(disk)
        logs = (promises.logged(view, op_id) for op_id in disk.names(f"{OWN}/ops"))
        kept = set().union(*(log.kept for log in logs))
        strays = promises.private_names(view) - self.before.tree.keys()
        assert strays <= kept, f"stray unreported: {strays - kept}"
        assert owed.disturbed or not strays, f"kept needlessly: {strays}"
        self._prober.assert_kept_is_reachable(disk, view, owed, kept)
        if not (owed.disturbed or left):
            self._prober.assert_still_restorable(disk, view)
