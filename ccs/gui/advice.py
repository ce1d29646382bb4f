"""What the window says in the place of each command and option that a message can suggest.

A key is a command, "command +option", or "+option" for an option of any command. The first key
that fits a suggestion counts. tests/ccs/gui/test_wording.py fails for a suggestion with no key.
"""

from typing import NamedTuple

BOXES = {
    "update": "Also &refresh sessions that are already there",
    "newer_only": "Only where mine is &newer",
    "allow_orphan": "Allow &hiding a conversation",
    "mirror_update": "Also carry titles, stars and archi&ving",
    "fork": "If both machines went on with a session, &keep both",
    "into_default": "&Put sessions of profiles that are not here into the default one",
    "take_over": "It had this name &before a reinstall",
}


class Instead(NamedTuple):
    """Takes the place of the whole sentence that holds the suggestion."""

    sentence: str


DROPPED = Instead("")
PLACE = "\0"  # where a suggestion stands in a sentence. No path holds one


def _control(name: str, view: str) -> str:
    return f"“{name}” in {view}"


def _tick(box: str) -> str:
    return f"the tick for “{BOXES[box].replace('&', '')}”"


_BACK_UP = _control("Back up now", "Backup")
_CHOOSE_FOLDER = _control("Choose folder", "Backup")
_MIRROR = _control("Show all my sessions in every account", "Accounts")
_COPY = _control("Copy to account", "Sessions")
_AGREE = Instead(f"To agree, use {_BACK_UP}.")

ADVICE: dict[str, str | Instead] = {
    "accounts": "Accounts",
    "agent run": DROPPED,
    "agent status": "Settings",
    "agent uninstall": _control("Turn off", "Settings"),
    "backup +auto": _control("Back up automatically", "Backup"),
    "backup +encrypt": _control("Encrypt", "Backup"),
    "backup +verify": _control("Verify", "Backup"),
    "backup +project": Instead("Choose a folder outside your projects."),
    "backup": _BACK_UP,
    "doctor": "Health",
    "export": _control("Export", "Sessions"),
    "journal list": "History",
    "library": "Backup",
    "library exclude": _control("Leave out a project", "Settings"),
    "library include": _control("Include again", "Settings"),
    "library name +yes": f"“Use this name” in Settings, with {_tick('take_over')}",
    "library name": _control("Use this name", "Settings"),
    "library restore": _control("Restore", "Sessions"),
    "library use": _CHOOSE_FOLDER,
    "list": "Sessions",
    "mirror +update": f"{_MIRROR} with {_tick('mirror_update')}",
    "mirror": _MIRROR,
    "move +project": _control("I renamed a folder", "Health"),
    "move +profile": _control("Hand over", "Sessions"),
    "move": _control("Move to folder", "Sessions"),
    "new-row": _COPY,
    "profiles add": _control("Add a profile", "Accounts"),
    "profiles remove": _control("Remove", "Accounts"),
    "profiles": "Accounts",
    "recover +abandon": _control("Close it as it is", "Health"),
    "recover": _control("Recover", "Health"),
    "repair +include_cli": Instead("Health offers to list sessions that began outside the app."),
    "repair": _control("Repair all", "Health"),
    "repoint": _control("Repoint", "Sessions"),
    "restore +version": Instead("That version stays in the backup."),
    "restore +profile": f"“Restore from elsewhere” in Backup and {_tick('into_default')}",
    "restore +source": _control("Restore from elsewhere", "Backup"),
    "restore +map": _control("I renamed a folder", "Health"),
    "restore +all": _control("Restore what is missing", "Backup"),
    "restore": _control("Restore", "Sessions"),
    "resume": _control("Copy resume command", "Sessions"),
    "search": "The search in Sessions",
    "share +map": _control("Locate a project", "Backup"),
    "share": _control("Share now", "Backup"),
    "show": "Sessions",
    "sync +update": _tick("update"),
    "sync +newer_only": _tick("newer_only"),
    "sync +allow_orphan": _tick("allow_orphan"),
    "sync": _control("Sync", "Accounts"),
    "undo +list": Instead("History shows the other changes, and can undo each."),
    "undo": _control("Undo", "History"),
    "+abandon": DROPPED,
    "+allow_orphan": _tick("allow_orphan"),
    "+auto": _control("Back up automatically", "Backup"),
    "+data_dir": "the desktop app's folder",
    "+encrypt": Instead("Or use “Encrypt” in Backup, with a new or empty folder."),
    "+file": DROPPED,
    "+force": Instead("Close it, wait for ten minutes, and try again."),
    "+fork": Instead(f"To have that one here too, share with {_tick('fork')}."),
    "+home": "the home folder",
    "+include_cli": DROPPED,
    "+include_deleted": "asking",
    "+live": "your answer",
    "+map": _control("Locate a project", "Backup"),
    "+name": "the field “Name”",
    "+newer_only": _tick("newer_only"),
    "+older_than": DROPPED,
    "+profile": DROPPED,
    "+project": DROPPED,
    "+resolve": DROPPED,
    "+source": "“From”",
    "+store": Instead("Say which account the app shows, in Accounts."),
    "+title": Instead("Type one."),
    "+to": "“To”",
    "+update": _tick("update"),
    "+verbatim": "This",
    "+version": DROPPED,
    "+yes": _AGREE,
}

# Sentences that fit only a command line, by how they begin, and what the window says for each.
SENTENCES = {
    "After it, ": "",
    "Correct the path, or leave out": "Connect its drive, or correct what starts ccs.",
    "For earlier contents, name the file": "",
    "If that keeps its files in an unusual place": "",
    "Name a new folder, as in": "Choose a new folder.",
    "Name its folder or file with": "Choose its folder or file with “Restore from elsewhere”.",
    "Run the command again": "Try again.",
    "Run this again with the": "Start ccs on the same folders as when that change was made.",
    "Set it, or name your home": "Set it, or choose a home folder.",
    "That folder counts for this run only": "",  # the window goes on using it
    f"{PLACE} makes every command use it": "",
    f"{PLACE} keeps every session, of any age": f"{_BACK_UP} sends sessions of any age.",
    "To back it up after every turn too": "It is not backed up automatically yet.",
    "The library has a copy.": "The backup has a copy.",
    "To catch up, run": "To put that right, use “Catch up” in Backup.",
    "To give the passphrase once": "To give the passphrase once, use “Unlock” in Backup.",
    "To go on backing up to that folder": f"To go on backing up there, use {_CHOOSE_FOLDER}.",
    "To go on in a terminal": "",
    "To have the library there all the same": "",
    "To keep it up to date after every turn": (
        "“Back up automatically” in Backup keeps it up to date after every turn."
    ),
    "To outlive this machine": (
        f"To outlive this machine, put it on a drive or in a synced folder, with {_CHOOSE_FOLDER}."
    ),
    "Type one at a terminal": "Type one.",
}
# Parts of a sentence, as they read once its controls are named.
PHRASES = {
    ", and “Restore” in Sessions says how to bring it back beside this one": "",
    ", or say which one the app shows with your answer": "",
    ", with the desktop app's folder if the app keeps its files in an unusual place": "",
    ", and the library is not encrypted.": ", and the backup is not encrypted.",
    " is the library.": " is the backup's folder.",
    " overlaps the library, ": " overlaps the backup, ",
    " is kept out of the library.": " is kept out of the backup.",
    "Read it with Sessions": "Read it in Sessions",
    "stays so without asking": "stays so",
    "Every command now covers it": "ccs now covers it",
    "the same command finishes": "moving it again finishes",
    "run this again": "do this again",
    "then the command again": "then try again",
    "that CLAUDE_CONFIG_DIR is set to": "in which Claude Code keeps that account's files",
}
