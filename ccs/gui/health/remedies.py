"""The buttons of a finding. They follow from the command that its fix suggests."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from ccs import api
from ccs.gui.backup import keeping, restoring
from ccs.gui.health import mends
from ccs.gui.page import Desk
from ccs.gui.profiles import propose_adding, propose_removing
from ccs.gui.wording import IN_WINDOW, suggestions_in
from ccs.messages import REPAIR, Suggestion, Text

Findings = Sequence[api.Diagnosis]


class Remedy(NamedTuple):
    """A button. One that is `shared` serves all the findings of a card, and is given them."""

    text: str
    act: Callable[[Desk, Findings], object]
    shared: bool = False
    changes: bool = True  # it leads to a plan, rather than to a place


def remedies_for(finding: api.Diagnosis) -> list[Remedy]:
    """The buttons for a finding, the likeliest first."""
    suggested = suggestions_in(finding.fix)
    if found := _by_kind(finding, suggested) or (suggested and _by_command(finding, suggested[0])):
        return found
    if path := finding.path:
        return [Remedy("Show folder", lambda *_: _show_folder(path), changes=False)]
    return [_show_session(finding.session_id)] if finding.session_id else []


def steps_for(finding: api.Diagnosis) -> str:
    """What a person has to do or know besides pressing a button, if anything."""
    is_only_a_command = isinstance(finding.fix, Text) and len(finding.fix.parts) == 1
    if finding.kind == "expiring_transcript":  # its first sentence is the button
        return IN_WINDOW.text(finding.fix).partition(". ")[2]
    if finding.kind == "library_unplugged":
        return "Connect its drive or start its sync client. Or else choose another folder."
    if is_only_a_command or finding.kind == "shared_memory":
        return ""
    return IN_WINDOW.text(finding.fix)


def _one(text: str, act: Callable[[Desk], object], *, shared: bool = False) -> Remedy:
    return Remedy(text, lambda desk, _: act(desk), shared)


def _view(title: str, text: str) -> Remedy:
    return Remedy(text, lambda desk, _: desk.view_wanted.emit(title), shared=True, changes=False)


def _show_session(session: str) -> Remedy:
    return Remedy(
        "Show in Sessions", lambda desk, _: desk.session_wanted.emit(session), changes=False
    )


def _by_kind(finding: api.Diagnosis, suggested: list[Suggestion]) -> list[Remedy]:
    match finding.kind, suggested:
        case "library_locked", [_, *_]:
            return [_one("Unlock…", keeping.unlock, shared=True)]
        case "library_unplugged", _:
            return [_one("Choose folder…", keeping.ask_for_folder)]
        case "plain_copies", [*_, last]:
            source = str(last.options["source"])
            return [_one("Take them all the same…", partial(restoring.restore, source=source))]
        case "transcript_gone" | "empty_transcript", []:
            return [_one("Restore from elsewhere…", restoring.ask_for_source, shared=True)]
        case "unreadable", [_, *_]:
            name = suggested[0].operands[0]
            return [_one("Remove the profile…", partial(propose_removing, name=name))]
        case "identity_disagreement", _:
            return [_view("Accounts", "Go to Accounts")]
        case "in_several_profiles", _:
            return [_view("Sessions", "Go to Sessions")]
        case "no_sidebar", _:
            return [Remedy("List them again…", lambda desk, _: mends.repair(desk), shared=True)]
    return []


def _by_command(finding: api.Diagnosis, fix: Suggestion) -> list[Remedy]:
    operand, options = next(iter(fix.operands), ""), fix.options
    match fix.command:
        case "repair" if finding.fix == REPAIR or options:
            verbs = {"unlisted_session": "List again…", "transcript_gone": "Restore…"}
            text = "List in the app…" if options else verbs.get(finding.kind, "Repair…")
            return [Remedy(text, partial(mends.repair, include_cli=bool(options)), shared=True)]
        case "recover" if "abandon" in options:
            return [_one("Close it as it is…", partial(mends.abandon, op_id=operand))]
        case "recover":
            return [_one("Recover…", lambda desk: desk.propose(api.propose_recovery), shared=True)]
        case "backup" if "yes" in options:
            return [_one("Back up now…", keeping.back_up, shared=True)]
        case "backup":
            text = "Catch up…" if finding.kind == "backup_failing" else "Back up automatically…"
            return [_one(text, partial(keeping.turn_on, folder=operand or None), shared=True)]
        case "restore":
            return [
                _one(
                    "Restore…",
                    partial(restoring.restore, session=finding.session_id or operand or None),
                )
            ]
        case "move" if isinstance(ends := options.get("project"), tuple):
            return _for_a_project(finding, ends[0] if ends[0] != "OLD" else None)
        case "move":
            directory, profile = next(iter(fix.operands[1:]), None), options.get("profile")
            plan = partial(
                api.plan_move,
                session=finding.session_id or operand,
                directory=directory,
                profile=str(profile) if profile else None,
            )
            text = f"Hand over to {profile}…" if profile else "Move to its project…"
            return [_one(text.replace("&", "&&"), lambda desk: desk.change(plan))]
        case "mirror" if "to" in options:
            fill = partial(api.plan_mirror, options=api.MirrorOptions(to=str(options["to"])))
            return [_one("Show them in this account…", lambda desk: desk.change(fill))]
        case "new-row":
            return [_one("List in the app…", partial(mends.list_one, session=finding.session_id))]
        case "profiles add":
            return [_one("Add this profile…", partial(propose_adding, folder=operand))]
        case "profiles":
            return [_view("Accounts", "Go to Accounts")]
        case "library use":
            act = partial(restoring.restore, source=operand, session=finding.session_id)
            return [_one("Restore…", act)]
        case "library name":
            return [_view("Settings", "Go to Settings")]
        case "export" | "show" | "repoint" if session := finding.session_id:
            return [_show_session(session)]
    return []


def _for_a_project(finding: api.Diagnosis, old: str | None) -> list[Remedy]:
    ask = partial(mends.ask_for_folders, old=old)
    if old and (likely := finding.likely):
        follow = partial(mends.move_project, old=old, new=likely)
        return [_one("Move sessions there…", follow), _one("Another folder…", ask)]
    return [_one("Find the folder…" if old else "I renamed a folder…", ask)]


def _show_folder(path: str) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(os.path.dirname(path)))
