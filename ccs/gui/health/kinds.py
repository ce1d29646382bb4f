"""What the window calls each kind of finding, and what it means to someone new."""

from typing import NamedTuple

from ccs import api
from ccs.messages import REPAIR


class Kind(NamedTuple):
    """A card's heading, and the sentence under it."""

    title: str
    meaning: str = ""
    pressing: bool = False  # it needs attention even as a note


KINDS = {
    "unfinished_operation": Kind(
        "A change was interrupted", "Nothing else can change until it is finished or taken back."
    ),
    "damaged_operation": Kind(
        "The record of a change is damaged",
        "It cannot be finished or taken back. Closing it leaves every file as it is now.",
    ),
    "backup_failing": Kind("Automatic backup is not working", "Your latest work may have no copy."),
    "plain_copies": Kind("A machine does not encrypt its backup"),
    "unreadable": Kind("Cannot be read"),
    "private_file": Kind("Left behind by an earlier change", "Nothing in it is lost by a repair."),
    "unrecorded_copy": Kind("In the backup, but out of reach"),
    "broken_thread": Kind(
        "Broken conversation", "Claude would forget a part of what was said, if you carried on."
    ),
    "empty_transcript": Kind("Emptied conversation"),
    "damaged_row": Kind("Damaged entry in the desktop app's list"),
    "duplicate_transcript": Kind("Filed in several places"),
    "misfiled_transcript": Kind("Filed where Claude Code does not look"),
    "directory_gone": Kind(
        "A project's folder is gone",
        "Claude finds sessions by their folder. If you renamed or moved it, they can follow.",
    ),
    "listed_twice": Kind("Listed twice in the desktop app"),
    "linked_sidebar": Kind("The desktop app cannot save its list"),
    "no_backup": Kind(
        "No backup", "Claude Code deletes a session that lies idle, by default after 30 days.", True
    ),
    "library_locked": Kind("The backup is locked", "Nothing is backed up or restored.", True),
    "shared_machine_id": Kind("Two machines go by one name"),
    "transcript_gone": Kind("Lost conversation", "The desktop app lists it, but cannot open it."),
    "odd_transcript": Kind("A conversation's file looks wrong"),
    "lost_summary": Kind(
        "Lost summary",
        "If you carry on, Claude will not know the earlier turns. You can read them.",
    ),
    "misplaced_row": Kind("An entry that the desktop app does not read"),
    "identity_disagreement": Kind("It is unclear who is signed in"),
    "expiring_transcript": Kind("Soon to be deleted", "The backup has no whole copy.", True),
    "other_profile": Kind("Another profile was found", "It may be a second account of yours."),
    "profile_kept_out": Kind("A profile is not backed up", pressing=True),
    "row_out_of_reach": Kind("The desktop app looks in the wrong profile"),
    "in_several_profiles": Kind("In more than one profile", "Nothing needs doing."),
    "shared_memory": Kind(
        "Two projects share one memory",
        "To part them, give one folder another name, and then say so here.",
    ),
    "stranded_memory": Kind(
        "Memory that no project reads", "If you renamed or moved its folder, it can follow."
    ),
    "unlisted_session": Kind(
        "Missing from the desktop app",
        "The conversation is on this machine, but no account lists it.",
    ),
    "no_sidebar": Kind("The desktop app's list was not found"),
}
_AT_A_GLANCE = {
    "library_unplugged": Kind("The backup is out of reach", pressing=True),
    "only_in_backup": Kind("Your sessions are in the backup", pressing=True),
    "in_other_accounts": Kind(
        "Your sessions are in another account",
        "The desktop app keeps a separate list for each account.",
        True,
    ),
    "backup_by_hand": Kind("Backup is not automatic"),
}


_BEGUN_ELSEWHERE = Kind(
    "Started outside the desktop app", "That is normal. The app can list such sessions too."
)


def kind_of(finding: api.Diagnosis) -> Kind:
    """The window's words for a finding's kind, or failing those its name."""
    if (name := finding.kind) == "unlisted_session" and finding.fix != REPAIR:
        return _BEGUN_ELSEWHERE
    return (KINDS | _AT_A_GLANCE).get(name) or Kind(name.replace("_", " ").capitalize())
