import itertools
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from ccs.claude import paths
from ccs.claude.survey import Survey
from ccs.claude.transcript.folder_names import real_directory
from ccs.library.git import Repositories
from ccs.library.store.records import Git, Record

_DEEPEST_SEARCH = 3
_NOT_PROJECTS = re.compile("Library|AppData|Applications|node_modules|Pictures|Music|Movies|\\..*")


class Places:
    """Finds, on this machine, the project that another machine's session was in."""

    def __init__(self, survey: Survey, maps: Mapping[str, str]) -> None:
        self.survey = survey
        self._maps = sorted(maps.items(), key=lambda pair: -len(pair[0]))
        self._home = survey.locations.home
        self.repositories = Repositories(survey.disk)

    def find(self, record: Record) -> str | None:
        """The real path of the folder here that matches the record's directory, or None."""
        for candidate in self._candidates(record):
            # A worktree stays on its machine, so its sessions continue in the repository.
            worktree = paths.worktree_of(candidate)
            for directory in (candidate, *(worktree[:1] if worktree else ())):
                with suppress(OSError, ValueError):
                    if self.survey.is_folder(directory):
                        return real_directory(
                            self.survey.disk, self.survey.locations.system, directory
                        )
        return None

    def _candidates(self, record: Record) -> Iterator[str]:
        directory = record.directory or ""
        for old, new in self._maps:
            if (names := paths.below(directory, old)) is not None:
                yield from _inside(new, names)
                return  # an explicit map is final, even if its folder is missing
        at_home = list(_inside(self._home, paths.below(directory, record.home)))
        if record.git:
            yield from self._clones(record.git, at_home)
        yield from at_home
        yield directory

    def _clones(self, git: Git, preferred: list[str]) -> Iterator[str]:
        """Where the same path is, in each clone of the same remote: likeliest first."""
        used = (session.directory for session in self.survey.sessions if session.directory)
        for directory in itertools.chain(preferred, dict.fromkeys(used), self._clones_under_home()):
            repository = self.repositories.around(directory)
            if repository and git.remote in repository.remotes:
                yield from _inside(repository.root, git.path.split("/") if git.path else [])

    def _clones_under_home(self) -> Iterator[str]:
        """Yield the git clones under home, searching only once every other guess has failed."""
        yield from self._searched

    @cached_property
    def _searched(self) -> list[str]:
        found, pending = [], [(self._home, 0)]
        for folder, depth in pending:
            with suppress(OSError):
                names = self.survey.disk.names(folder)
                if ".git" in names and depth:
                    found.append(folder)
                elif depth < _DEEPEST_SEARCH:
                    wanted = (n for n in names if not _NOT_PROJECTS.fullmatch(n))
                    pending += [(os.path.join(folder, name), depth + 1) for name in wanted]
        return found


def _inside(folder: str, names: list[str] | None) -> Iterator[str]:
    """Yield `names` joined to `folder`, unless they could lead out of it: they are untrusted."""
    if names is not None and not any(n == ".." or "\\" in n or ":" in n for n in names):
        yield os.path.join(folder, *names)
