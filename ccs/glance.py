"""A first look at this machine, quick enough for a bare `ccs`: it reads no whole conversation."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from ccs.claude.desktop.sidebars import UUID
from ccs.claude.profile.search import lookalikes
from ccs.claude.survey import Survey
from ccs.core.workspace import Workspace
from ccs.doctor import expiring, lost_folders, misfiled, profiles, rows, setup
from ccs.doctor.findings import Checkup, Diagnosis
from ccs.doctor.leftover_search import Leftovers
from ccs.library.backup.health import CATCH_UP, trouble
from ccs.library.hook_entry import installed
from ccs.library.importing.homes import of_other_profiles
from ccs.library.library import library_if_any, unplugged_library, with_library
from ccs.library.uncopied import copied, worth_keeping
from ccs.messages import REPAIR, Words, count, suggest
from ccs.sidebars.accounts import describe_sidebars
from ccs.sidebars.row_rules import Destination
from ccs.sidebars.unlisted import origin_of, unlisted_sessions
from ccs.stored import Settings


class Concern(Struct):
    """Something that needs attention. `fix` is put into words by a `Wording`, or by `str`."""

    kind: str
    message: str
    fix: Words
    paths: tuple[str | None, ...] = ()  # the folders that it names


class Glance(Struct):
    """What is on this machine, and what needs attention, the most pressing first."""

    sessions: int  # as many as a listing has
    projects: int
    accounts: int  # of the desktop app; 0 without it
    profiles: int
    library: str | None  # the backup's folder, if there is one
    automatic: bool
    not_backed_up: int | None  # None if the library is locked or out of reach
    expiring: int | None  # to be deleted within about a week, and with no whole copy
    only_in_backup: int
    concerns: list[Concern]


def glance(workspace: Workspace) -> Glance:
    """Count the sessions, accounts and missing backups, and find what to do first."""
    survey, library = workspace.survey(), library_if_any(workspace)
    settings = workspace.stores.load_or_empty(Settings)
    unfinished = workspace.journal().unfinished()
    checkup = Checkup(survey, unfinished, Leftovers((), ()), library, settings, {})
    sessions = with_library(survey, library) if library else survey.sessions
    anothers = (
        of_other_profiles(survey, library, in_any_case=_has_others(survey)) if library else ()
    )
    out_of_sight = _why_the_backup_is_unseen(workspace, checkup)
    kept = set(filter(UUID.fullmatch, worth_keeping(survey.sessions, settings)))
    found = Glance(
        sessions=len(sessions),
        projects=len({each.directory for each in sessions} - {None}),
        accounts=len({each.account for each in survey.sidebars}),
        profiles=len(survey.locations.changeable),
        library=library.folder if library else unplugged_library(workspace),
        automatic=bool(installed(survey)),
        not_backed_up=None if out_of_sight else len(kept - copied(library)),
        expiring=None if out_of_sight else _expiring(checkup, kept),
        only_in_backup=sum(bool(each.machine) and each.id not in anothers for each in sessions),
        concerns=[],
    )
    # Half-moved, sessions look wrong in ways that recovery puts right.
    interrupted = list(map(_as_concern, setup.check_operations(checkup)))
    found.concerns = interrupted or list(_concerns(workspace, checkup, found, out_of_sight))
    return found


def _as_concern(finding: Diagnosis, *paths: str | None) -> Concern:
    return Concern(finding.kind, finding.message, finding.fix, paths)


def _has_others(survey: Survey) -> bool:
    return any(lookalikes(survey.disk, survey.locations.home, survey.locations.profiles))


def _why_the_backup_is_unseen(workspace: Workspace, checkup: Checkup) -> Concern | None:
    if folder := unplugged_library(workspace):
        fix = "Connect its drive, or choose another folder with " + suggest("backup", "DIR") + "."
        return Concern("library_unplugged", f"The backup's folder, {folder}, is not there.", fix)
    if (library := checkup.library) and library.encrypted and library.secret is None:
        return _as_concern(next(expiring.check_backup(checkup)))
    return None


def _expiring(checkup: Checkup, among: Collection[str]) -> int:
    return sum(each.session_id in among for each in expiring.check(checkup))


def _concerns(
    workspace: Workspace, checkup: Checkup, found: Glance, out_of_sight: Concern | None
) -> Iterator[Concern]:
    """First what could be lost for good, then what is out of reach, then what is unprotected."""
    survey = checkup.survey
    if out_of_sight:
        yield out_of_sight
    elif failing := trouble(workspace, survey):
        yield _as_concern(next(expiring.check_backup(checkup._replace(backup_trouble=failing))))
    if found.expiring:
        message = f"Claude Code will delete {count(found.expiring, 'session')} within a week."
        yield Concern("expiring_transcript", message, CATCH_UP)
    if found.only_in_backup and not survey.projects.transcripts:
        message = f"The backup has {count(found.only_in_backup, 'session')}, and this machine none."
        yield Concern("only_in_backup", message, suggest("restore", all=True))
    renamed, unexplained = list[Concern](), list[Concern]()
    for gone in (e for e in lost_folders.check(checkup) if lost_folders.is_missed(survey, e)):
        concern = _as_concern(gone, gone.path, gone.likely)
        (renamed if gone.likely or gone.severity == "problem" else unexplained).append(concern)
    yield from renamed
    yield from _in_other_accounts(survey)
    yield from _to_repair(checkup)
    for each in profiles.check(checkup):
        if each.kind == "other_profile":
            message = f"Another config folder has sessions. To see them all, add {each.path}."
            yield Concern(each.kind, message, each.fix, (each.path,))
    if found.not_backed_up and not out_of_sight:
        verb = "has" if found.not_backed_up == 1 else "have"
        message = f"{count(found.not_backed_up, 'session')} {verb} no backup."
        yield Concern("no_backup", message, CATCH_UP)
    yield from unexplained  # last, since the project may have been deleted on purpose


def _in_other_accounts(survey: Survey) -> Iterator[Concern]:
    """Only if the sidebar lacks more than it has: some people keep their accounts apart."""
    shown = describe_sidebars(survey, shown_only=True)
    signed_in = [each for each in shown if each.signed_in]
    if len(signed_in) != 1 or signed_in[0].unwritable:
        return
    here = Destination(survey, next(s for s in survey.sidebars if s.path == signed_in[0].path))
    missing = [
        session
        for session in survey.sessions
        if session.transcript and session.rows and not session.remote
        if not any(here.has(row) or here.deleted(row) for row in session.rows)
        if not here.cannot_open(session.id)
    ]
    if len(missing) > signed_in[0].rows:
        name = signed_in[0].label if signed_in[0].label == signed_in[0].email else signed_in[0].name
        message = f"The sidebar of {name} lacks {count(len(missing), 'session')} of other accounts."
        yield Concern("in_other_accounts", message, suggest("mirror", to=name))


def _to_repair(checkup: Checkup) -> Iterator[Concern]:
    checks = rows.check_damage, rows.check_listed_twice, misfiled.check
    wrong = sum(each.fix == REPAIR for check in checks for each in check(checkup))
    unlisted = unlisted_sessions(checkup.survey) if checkup.survey.sidebars else ()
    if lost := sum(origin_of(each) == "desktop" for each in unlisted):
        yield Concern("to_repair", f"No sidebar lists {count(lost, 'session')} of the app.", REPAIR)
    elif wrong:
        verb = "is" if wrong == 1 else "are"
        yield Concern("to_repair", f"{count(wrong, 'session')} {verb} damaged or misfiled.", REPAIR)
