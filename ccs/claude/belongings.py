"""The one table of the files that belong to a session or to a project.

A move carries those in a project's folder. The library takes a session's, wherever they are.
"""

from collections.abc import Sequence
from enum import Enum
from fnmatch import fnmatchcase
from typing import NamedTuple


class Place(Enum):
    """Whether a file belongs to a session or a project, and where its pattern starts."""

    BESIDE = "a session's, in the folder of its transcript"
    PROFILE = "a session's, in the profile's folder, as NAME/{id}/*"
    BY_SLUG = "a session's, in the profile's folder, as NAME/SLUG*. The library adds the {id}"
    PROJECT = "a project's, in the folder of its transcripts, as NAME/*"


class Belonging(NamedTuple):
    """One kind of file. In `pattern`, `{id}` is a transcript's id and `*` is any text."""

    place: Place
    pattern: str
    shared: bool = True  # it goes to the library
    is_state: bool = False  # Claude rewrites it, so a newer one may replace it. Others only grow


# The first that matches a file decides.
BELONGINGS = (
    # The app's note that it deleted the session. A deletion must not reach other machines.
    Belonging(Place.BESIDE, "{id}*.desktop-released.json", shared=False),
    Belonging(Place.BESIDE, "{id}*.meta.json", is_state=True),  # describes a subagent
    Belonging(Place.BESIDE, "{id}*"),  # the transcript, subagents, saved tool results
    Belonging(Place.PROFILE, "file-history/{id}/*"),  # what a rewind restores
    Belonging(Place.PROFILE, "tasks/{id}/*", is_state=True),
    Belonging(Place.PROFILE, "uploads/{id}/*"),
    Belonging(Place.BY_SLUG, "plans/{id}/*.md", is_state=True),
    Belonging(Place.PROJECT, "memory/*", shared=False),  # only a backup takes it
)


def folders_in(place: Place) -> list[str]:
    """The names of the folders that hold belongings, in a profile or in a project's folder."""
    return [kind.pattern.partition("/")[0] for kind in BELONGINGS if kind.place is place]


def belonging_at(place: Place, names: Sequence[str], owner: str) -> Belonging | None:
    """The kind of file at the path `names`, for the transcript id `owner`. None if unknown."""
    path = "/".join(names).replace(owner, "{id}", 1)
    # What must stay here is known by its first name alone, in any letter case.
    tried = {True: path, False: path.partition("/")[0].lower()}
    kinds = (kind for kind in BELONGINGS if kind.place is place)
    return next((kind for kind in kinds if fnmatchcase(tried[kind.shared], kind.pattern)), None)
