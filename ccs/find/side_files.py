"""Finds the transcripts of a session's subagents, and its saved tool results."""

import os
import re
from contextlib import suppress
from functools import cache

from msgspec import Struct

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.claude.transcript.lines import LONGEST_LINE
from ccs.claude.transcript.salvage import records_in

_WANTED = re.compile(r"[^/]+/(subagents/.+\.jsonl|tool-results/.+\.(txt|json))")


class _Owner(Struct, rename="camel"):
    session_id: str = ""


class SideFiles:
    """Those of any session in a survey, or in the library."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._loose_agents = cache(self._find_loose_agents)

    def of(self, session: Session, copy: Transcript) -> list[str]:
        """The paths at which to read them. Those of subagents end in `.jsonl`."""
        if session.machine:
            found, loose = session.library_files(), []
        else:
            items = self._survey.projects.side_files(copy)
            relatives = (item.relative for item in items if item.stat.is_file)
            found = {r.replace(os.sep, "/"): os.path.join(copy.folder, r) for r in relatives}
            loose = self._loose_agents(copy.folder).get(session.id, [])
        return [path for name, path in found.items() if _WANTED.fullmatch(name)] + loose

    def _find_loose_agents(self, folder: str) -> dict[str, list[str]]:
        """The subagents' transcripts that old builds filed beside the sessions, by session."""
        found: dict[str, list[str]] = {}
        for stem in (each for each in self._survey.projects.names[folder] if each[:6] == "agent-"):
            path = os.path.join(folder, f"{stem}.jsonl")
            with suppress(OSError), self._survey.disk.open(path) as file:
                for owner in records_in(file.readline(LONGEST_LINE), _Owner)[:1]:
                    found.setdefault(owner.session_id.lower(), []).append(path)
        return found
