"""Fixed histories. Each step names a rule of the machine, and only the last step is crashed."""

from tests.crash.actors import (
    CarriesOn,
    CopiesRows,
    DeletesInTheApp,
    GoesOnElsewhere,
    NamesAnotherDirectory,
    Rewrites,
    RewritesElsewhere,
    SavesRow,
    StillOpen,
    Sweeps,
    SweepsElsewhere,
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
PUBLISH = ("publish", "one")
SPLIT = (*MOVE, Trouble(during=StillOpen("one"), at=0.99))

# Each ends in an operation of the kind that its first word names.
OPERATIONS = {
    "move": [MOVE],
    "move of an open session": [(*MOVE, Trouble(between=StillOpen("one")))],
    "sync": [("sync", False, False)],
    "update": [("someone_acts", SavesRow(0, "title")), ("sync", False, True)],
    "repoint": [("repoint", "one", "two", "play")],
    "new-row": [("new_row", "two", "play")],
    "retitle": [("retitle", "one", "cut \ud83d")],
    "move --project": [("move_project", "/h/code/a", "/h/code/c")],
    "move --project of a transcript from elsewhere": [
        ("someone_acts", NamesAnotherDirectory("one")),
        ("move_project", "/h/code/a", "/h/code/c"),
    ],
    "undo of a project": [("move_project", "/h/code/a", "/h/code/c"), ("undo",)],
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
    "share of our turns": [PUBLISH, ("someone_acts", CarriesOn("one")), PUBLISH],
    "undo of an import": [("take_news", "abroad"), ("undo",)],
    "restore": [PUBLISH, ("restore", "one")],
    "prune": [PUBLISH, ("prune",)],
    "exclude": [PUBLISH, ("exclude", "one")],
    "library-move": [PUBLISH, ("move_library",)],
    "hook install": [("hook", True)],
    "hook uninstall": [("hook", True), ("hook", False)],
    "undo": [("move", "two", "/h/code/a"), ("undo",)],
}

# In each, an actor turns what looks like a spare copy into the only one.
HAZARDS = {
    "a reply is rewritten between two shares": [PUBLISH, (*PUBLISH, Trouble((Rewrites("one"),)))],
    "their subagent is rewritten before an import": [
        PUBLISH,
        ("take_news", "one", Trouble((RewritesElsewhere("one", subagent=True),))),
    ],
    "their copy is rewritten before a prune": [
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
    "a row is copied in by hand while one import of several is under way": [
        ("someone_acts", GoesOnElsewhere("abroad")),
        ("share", Trouble(during=CopiesRows(), at=0.4)),
    ],
}
