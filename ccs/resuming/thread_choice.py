"""Which thread a resume is to take, and the lines that make it do so."""

from ccs.claude.conversation.resume import Resume
from ccs.claude.conversation.tree import RESUMED, Tree
from ccs.core.mending import Mender
from ccs.messages import HoldBack, Problem, count, refuse, short, suggest
from ccs.messages.damage import NO_MEND, what_a_mend_does


class ThreadChoice:
    """The thread that a person asked for, by its number in `show`. None is the usual one."""

    def __init__(self, session_id: str, number: int | None) -> None:
        self._show, self._number = suggest("show", short(session_id)), number
        self._end: str | None = None
        self.change: str | None = None  # what the latest `lines` would do, in words
        self.problem: Problem | None = None  # why they could not

    def number_in(self, tree: Tree) -> None:
        """Find the thread before any turns are added, which could renumber it. Or refuse."""
        if self._number is None or self._end:
            return
        self._end = tree.end_of(self._number)
        if self._end is None and self._number != RESUMED:
            threads = count(max(tree.thread_of.values(), default=RESUMED), "thread")
            message = f"That session has {threads}, so no thread {self._number}."
            raise refuse("not_found", message, "See " + self._show + ".")

    def is_switch(self, tree: Tree) -> bool:
        """Whether it is another thread than a resume would take without any damage."""
        return tree.thread_of.get(self._end or "", RESUMED) != RESUMED

    def wanted(self, tree: Tree) -> Resume | None:
        """The resume to bring about, with `change` set to say so. None if it happens already."""
        self.number_in(tree)
        self.change = self.problem = None
        if self._end and self.is_switch(tree):
            end = tree.end_of(tree.thread_of[self._end]) or self._end
            self.change = f"it goes on from thread {self._number}, which becomes thread 1"
            return tree.going_on_from(end, exactly=True)
        if lost := len(tree.at_stake):
            self.change = what_a_mend_does(lost)
            return tree.intended
        return None

    def lines(self, mender: Mender) -> bytes:
        """What to append to a transcript that is on its way here, beyond its own lines."""
        wanted = self.wanted(mender.tree)
        lines = mender.lines(wanted) if wanted else b""
        if wanted and not lines:
            self.give_up(mender.tree, HoldBack("damaged", NO_MEND))
        return lines

    def give_up(self, tree: Tree, held: HoldBack) -> None:
        """Note why there is no mend. Refuses if another thread than the chosen would go on."""
        if self.is_switch(tree):
            problem = held.problem.within(f"Thread {self._number} cannot be taken: ")
            raise refuse(problem.kind, problem.message, *problem.steps)
        lead = f"a resume would leave out {count(len(tree.at_stake), 'turn')}, and "
        self.change, self.problem = None, held.problem.within(lead)
