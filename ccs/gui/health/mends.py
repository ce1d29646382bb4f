"""Opens the plans that mend findings."""

from collections.abc import Callable, Sequence
from functools import partial

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button
from ccs.gui.widgets import entry, form, row


def repair(
    desk: Desk, findings: Sequence[api.Diagnosis] | None = None, *, include_cli: bool = False
) -> None:
    """Review a repair of just these findings, or of all that one repair can mend."""

    def review(live: str | None) -> None:
        desk.change(partial(api.plan_repair, live=live, include_cli=include_cli, findings=findings))

    if findings is None or findings[0].kind == "unlisted_session":
        desk.ask_which_account(review)
    else:
        review(None)


def list_one(desk: Desk, session: str | None) -> None:
    """Review listing one session in the account that is signed in."""
    desk.ask_which_account(
        lambda live: desk.change(partial(api.plan_new_row, to=session or "", live=live))
    )


def abandon(desk: Desk, op_id: str) -> None:
    """Review closing an operation whose log is damaged."""

    def propose(workspace: api.Workspace) -> api.Proposal:
        shown = api.recover(workspace, op_id=op_id, abandon=True)
        shown.summary = f"Close operation {op_id} as it is"
        shown.context = [f"It is closed, as {verdict.why}." for verdict in shown.operations]

        def apply(progress: Callable[[str, int, int], None]) -> api.Outcome:
            return api.recover(workspace, op_id=op_id, abandon=True, apply=True)

        return api.Proposal(shown, apply)

    desk.propose(propose)


def move_project(desk: Desk, old: str, new: str) -> None:
    """Review making a project's sessions follow its folder."""
    desk.change(partial(api.plan_project_move, old=old, new=new))


def ask_for_folders(desk: Desk, old: str | None = None) -> None:
    """Ask where a project's folder is now and, unless `old` says so, where it was."""
    was, now = entry("The folder's old path"), entry("The folder's new path")
    ends = row(now, browse_button(now))
    text = "Its sessions, memory and settings follow it. Your own files are not touched."
    Question(
        desk.window,
        "Where is the folder now?",
        f"It was {old}. {text}" if old else text,
        ends if old else form({"It was": was, "It is now": ends}),
        lambda: move_project(desk, old or was.text(), now.text()),
    ).require(*([now] if old else [was, now]))
