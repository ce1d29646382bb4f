"""Fixed histories. Each step names a rule of the machine, and only the last step is crashed."""

from tests.crash.actors import (
    CarriesOn,
    CopiesRows,
    DeletesInTheApp,
    EditsFiles,
    GoesOnElsewhere,
    LosesPack,
    NamesAnotherDirectory,
    Pastes,
    Remembers,
    Rewrites,
    RewritesElsewhere,
    SavesRow,
    StillOpen,
    Sweeps,
    SweepsElsewhere,
    TheHookFires,
    Types,
    UpgradesElsewhere,
)
from tests.crash.explorer import Depth, Trouble
from tests.crash.machine import Crashes
from tests.crash.mishaps import MISHAPS

ONLY_THE_END = Depth(steps=0, power_cuts=0)


def play(script, depth, capable, machine=Crashes):
    """Returns the machine, with the disk and the outcome that the last step left."""
    crashes = machine()
    crashes.start(can_link=capable, can_swap=capable)  # a story's own "start" overrides this
    for number, (name, *arguments) in enumerate(script, 1):
        crashes.depth = depth if number == len(script) else ONLY_THE_END
        getattr(crashes, name)(*arguments)
    return crashes


MOVE = ("move", "one", "/h/code/c")
HAND_OVER = ("hand_over", "work")
PUBLISH = ("publish", "one")
BACKUP = ("back_up",)
ENCRYPT = ("encrypt",)
MERGE = ("merge", "one")
TURN = ("someone_acts", CarriesOn("one"))
LONG_TURNS = ("someone_acts", Pastes("one"))
EXTRAS = ("someone_acts", Remembers())
UPGRADED = ("someone_acts", UpgradesElsewhere())
IN_FORMAT_1 = ("start", True, True, "in format 1")
SPLIT = (*MOVE, Trouble(during=StillOpen("one"), at=0.99))
TYPED = ("someone_acts", Types())
USED = [TYPED, TYPED, ("someone_acts", EditsFiles("one"))]
RENAME = ("move_project", "/h/code/a", "/h/code/c")

# Each ends in an operation of the kind that its first word names.
OPERATIONS = {
    "move": [MOVE],
    "move of an open session": [(*MOVE, Trouble(between=StillOpen("one")))],
    "move --profile": [HAND_OVER],
    "undo of a handover": [HAND_OVER, ("someone_acts", CarriesOn("three")), ("undo",)],
    "sync": [("sync", False, False)],
    "update": [("someone_acts", SavesRow(0, "title")), ("sync", False, True)],
    "repoint": [("repoint", "one", "two", "play")],
    "new-row": [("new_row", "two", "play")],
    "retitle": [("retitle", "one", "cut \ud83d")],
    "retitle with a turn before recovery": [
        ("retitle", "one", "mine", Trouble(between=CarriesOn("one")))
    ],
    "undo of a retitle": [("retitle", "one", "mine"), ("undo",)],
    "move --project": [*USED, RENAME],
    "move --project, with a prompt before recovery": [*USED, (*RENAME, Trouble(between=Types()))],
    "move --project, with a turn before recovery": [
        *USED,
        (*RENAME, Trouble(between=CarriesOn("one"))),
    ],
    "move --project while a prompt is typed": [*USED, (*RENAME, Trouble(during=Types(), at=0.5))],
    "move --project of a transcript from elsewhere": [
        ("someone_acts", NamesAnotherDirectory("one")),
        ("move_project", "/h/code/a", "/h/code/c"),
    ],
    "undo of a project": [*USED, RENAME, ("someone_acts", Types("/h/code/c")), ("undo",)],
    **{f"repair of {mishap}": [("repair", mishap)] for mishap in MISHAPS},
    "undo of a repair": [("repair", "a_second_copy"), ("undo",)],
    "undo of a name given back": [("repair", "a_private_name"), ("undo",)],
    "mirror": [("someone_acts", SavesRow(0, "title")), ("mirror", True, False)],
    "mirror --deletions": [("someone_acts", DeletesInTheApp(0)), ("mirror", False, True)],
    "mirror --while-running": [("new_row", "three", "play"), ("mirror_while_the_app_writes",)],
    "tidy": [("tidy", False)],
    "share of all": [("share",)],
    "share of a new session": [("take_news", "abroad")],
    "share of their turns": [PUBLISH, ("take_news", "one")],
    "share of our turns": [PUBLISH, TURN, PUBLISH],
    "undo of an import": [("take_news", "abroad"), ("undo",)],
    "restore": [PUBLISH, ("restore", "one")],
    "prune": [UPGRADED, PUBLISH, ("prune",)],
    "exclude": [PUBLISH, ("exclude", "one")],
    "library-move": [PUBLISH, ("move_library",)],
    "hook install": [("hook", True)],
    "hook uninstall": [("hook", True), ("hook", False)],
    "undo": [("move", "two", "/h/code/a"), ("undo",)],
    "backup": [BACKUP],
    "merge": [MERGE],
    "merge that discards": [MERGE, ("discard_merged",)],
}

# The same, for what the quick suite has no time for.
MORE_OPERATIONS = {
    "backup of extras": [BACKUP, EXTRAS, BACKUP],
    "backup of what has changed": [EXTRAS, BACKUP, TURN, EXTRAS, BACKUP],
    "backup of a rewritten session": [BACKUP, ("someone_acts", Rewrites("one")), BACKUP],
    "backup --auto": [("back_up", True)],
    "backup to an encrypted library": [ENCRYPT, TURN, BACKUP],
    "backup --encrypt of an old library": [PUBLISH, ("take_news", "one"), TURN, ENCRYPT],
    "backup --file": [EXTRAS, ("back_up_to_a_file",)],
    "undo of a backup with its hook": [("back_up", True), ("undo",)],
    "prune of a copy in format 1": [IN_FORMAT_1, UPGRADED, ("prune",)],
    "exclude of a copy in format 1": [IN_FORMAT_1, ("exclude", "one")],
    "share of their packs": [UPGRADED, PUBLISH, ("take_news", "one")],
    "restore of one": [PUBLISH, TURN, PUBLISH, ("restore_one", "one")],
    "restore --all": [EXTRAS, BACKUP, ("restore_all",)],
    "restore --from an encrypted file": [("back_up_to_a_file", True), ("restore_all", True)],
    "undo of a restore": [EXTRAS, BACKUP, ("restore_all",), ("undo",)],
    "undo of a prune": [UPGRADED, PUBLISH, TURN, PUBLISH, ("prune",), ("undo",)],
    "exclude of a project": [BACKUP, TURN, EXTRAS, BACKUP, ("exclude_project", "/h/code/a")],
    "undo of an exclusion": [ENCRYPT, TURN, PUBLISH, ("exclude", "one"), ("undo",)],
}

# In each, an actor turns what looks like a spare copy into the only one.
HAZARDS = {
    "a session is swept while it is handed over": [(*HAND_OVER, Trouble(between=Sweeps("three")))],
    "a session goes on while it is handed over": [
        (*HAND_OVER, Trouble(between=CarriesOn("three")))
    ],
    "a reply is rewritten between two shares": [PUBLISH, (*PUBLISH, Trouble((Rewrites("one"),)))],
    "their subagent is rewritten before an import": [
        PUBLISH,
        ("take_news", "one", Trouble((RewritesElsewhere("one", subagent=True),))),
    ],
    "their copy is rewritten before a prune": [
        UPGRADED,
        PUBLISH,
        ("prune", Trouble((RewritesElsewhere("one"),))),
    ],
    "the source of a move is swept": [(*MOVE, Trouble(between=Sweeps("one", copy=0)))],
    "the source of a publish is swept": [(*PUBLISH, Trouble(between=Sweeps("one")))],
    "the source of a lone file is swept": [("publish", "two", Trouble(between=Sweeps("two")))],
    "the source of an import is swept": [
        ("take_news", "abroad", Trouble(between=SweepsElsewhere("abroad")))
    ],
    "the source of imported turns is swept": [
        PUBLISH,
        ("take_news", "one", Trouble(between=SweepsElsewhere("one"))),
    ],
    "the user carries on before an import is recovered": [
        PUBLISH,
        ("take_news", "one", Trouble(between=CarriesOn("one"))),
    ],
    "a synced row is copied in by hand": [("sync", False, False, Trouble(between=CopiesRows()))],
    "a subagent is rewritten before an exclusion is recovered": [
        PUBLISH,
        ("exclude", "one", Trouble(between=Rewrites("one", subagent=True))),
    ],
    "the user carries on under a name that a repair gave back": [
        ("repair", "a_private_name", Trouble(between=CarriesOn("two")))
    ],
    "the user carries on before a mend is recovered": [
        ("repair", "a_lost_parent", Trouble(between=CarriesOn("one")))
    ],
    "a row is copied in by hand while one import of several is under way": [
        ("someone_acts", GoesOnElsewhere("abroad")),
        ("share", Trouble(during=CopiesRows(), at=0.4)),
    ],
}


def _then(actor):
    return Trouble(between=actor)


FATES = ("vanishes", False), ("is damaged", True)
PACK_HAZARDS = {
    "the source of a long pack is swept": [LONG_TURNS, (*PUBLISH, _then(Sweeps("one")))],
    "the source of a long encrypted update is swept": [
        ENCRYPT,
        LONG_TURNS,
        (*PUBLISH, _then(Sweeps("one"))),
    ],
    "the source of a backup is rewritten": [
        BACKUP,
        TURN,
        ("back_up", None, _then(Rewrites("one"))),
    ],
    "a memory is rewritten before its backup is recovered": [
        BACKUP,
        EXTRAS,
        ("back_up", None, _then(Remembers())),
    ],
    "the source of a single file is swept": [
        LONG_TURNS,
        ("back_up_to_a_file", False, _then(Sweeps("one"))),
    ],
    "the old library loses a pack while the new one is filled": [
        PUBLISH,
        TURN,
        PUBLISH,
        ("someone_acts", Sweeps("one")),
        ("encrypt", _then(LosesPack("one"))),
    ],
    "the session is swept while its turns go on top of the old library's packs": [
        PUBLISH,
        LONG_TURNS,
        ("encrypt", _then(Sweeps("one"))),
    ],
    "the keeper is swept in the midst of an exclusion": [
        PUBLISH,
        TURN,
        PUBLISH,
        ("exclude", "one", Trouble(during=Sweeps("one"), at=0.85)),
    ],
    "a hidden transcript's copy in the library is damaged": [
        ("publish", "two"),
        ("repair", "a_private_name", Trouble((LosesPack("two", damaged=True),))),
    ],
    "the keeper of a hidden transcript is damaged before its repair is recovered": [
        ("publish", "two"),
        ("repair", "a_private_name", _then(LosesPack("two", damaged=True))),
    ],
    **{
        f"the pack that is being restored from {fate}": [
            PUBLISH,
            ("restore_one", "one", _then(LosesPack("one", damaged=damaged))),
        ]
        for fate, damaged in FATES
    },
    "the pack of imported turns is damaged": [
        UPGRADED,
        PUBLISH,
        ("take_news", "one", _then(LosesPack("one", "there", damaged=True))),
    ],
    "a small pack vanishes before its merge is recovered": [
        (*MERGE, _then(LosesPack("one", position=3)))
    ],
    **{
        f"the merged pack {fate} before a discard is recovered": [
            MERGE,
            ("someone_acts", Sweeps("one")),
            ("discard_merged", _then(LosesPack("one", damaged=damaged))),
        ]
        for fate, damaged in FATES
    },
    "a small pack is damaged before its discard": [
        MERGE,
        ("discard_merged", Trouble((LosesPack("one", damaged=True, position=3),))),
    ],
    **{
        f"the keeper {fate} before a prune is recovered": [
            UPGRADED,
            PUBLISH,
            TURN,
            PUBLISH,
            ("someone_acts", Sweeps("one")),
            ("prune", _then(LosesPack("one", "there", damaged))),
        ]
        for fate, damaged in FATES
    },
    "the session is swept before its exclusion is recovered": [
        PUBLISH,
        TURN,
        PUBLISH,
        ("exclude", "one", _then(Sweeps("one"))),
    ],
    "the session is swept before the undo of its exclusion is recovered": [
        PUBLISH,
        TURN,
        PUBLISH,
        ("exclude", "one"),
        ("undo", False, _then(Sweeps("one"))),
    ],
    **{
        f"the hook fires before {name} is recovered": [*before, (*last, _then(TheHookFires("one")))]
        for name, (*before, last) in {
            "a move": [PUBLISH, MOVE],
            "a backup": [BACKUP, TURN, ("back_up", None)],
            "an import": [PUBLISH, ("take_news", "one")],
            "a prune": [UPGRADED, PUBLISH, TURN, PUBLISH, ("prune",)],
            "an exclusion": [PUBLISH, ("exclude", "one")],
            "a merge": [MERGE],
        }.items()
    },
}

HOOK = ("turn_with_the_hook", "one")
# Each ends in a command that is run again after the crash.
RERUNS = {
    "the hook": [PUBLISH, HOOK],
    "the hook, the first time": [HOOK],
    "the hook, and then a sweep": [PUBLISH, (*HOOK, _then(Sweeps("one")))],
    "the hook, and then a turn": [PUBLISH, (*HOOK, _then(CarriesOn("one")))],
    "the hook with a memory to back up": [BACKUP, EXTRAS, HOOK],
    "the hook with packs to merge": [("talk_for_long", "two"), HOOK],
    "the hook beside an unfinished move": [PUBLISH, ("leave_unfinished", "stamped", *MOVE), HOOK],
    "the hook beside an unfinished backup": [("leave_unfinished", "committed", *BACKUP), HOOK],
    "encrypting": [PUBLISH, ("take_news", "abroad"), ("encrypt_again",)],
}
