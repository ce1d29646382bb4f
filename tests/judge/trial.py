"""Damages a transcript, and compares what the real CLI sends with what `ccs` says of it."""

import json
import os
from typing import NamedTuple

from ccs.claude.conversation.index import read_conversation
from journal.disk.real import real_disk
from tests.judge.damages import DAMAGES
from tests.judge.written import SCRIPTS, TOKEN, Talk, a_minute_apart, tokens_sent
from tests.support.cli import Ccs
from tests.support.real_cli import RealCli

CLOCKS = {"as written": list, "a minute apart": a_minute_apart}
LONG_AGO_NS = 1_700_000_000 * 10**9


class Case(NamedTuple):
    clock: str
    damage: str | None = None
    line: int = 0


class Court:
    """A home with one session, which the real CLI wrote."""

    def __init__(self, folder, script):
        self._claude, self._directory = RealCli(folder / "home"), folder.resolve() / "project"
        self._directory.mkdir()
        self._ccs, talk = Ccs(str(self._claude.home)), Talk(self._claude, self._directory)
        SCRIPTS[script](talk)
        self._id, self.path = talk.id, talk.path
        written = self.path.read_bytes().splitlines(keepends=True)
        self._lines = {name: clock(written) for name, clock in CLOCKS.items()}
        self._whole = self._sent()
        assert len(self._whole) >= 4

    def cases(self):
        for clock, lines in self._lines.items():
            for name, damage in DAMAGES.items():
                yield from (Case(clock, name, at) for at in range(len(lines)) if damage(lines, at))

    def hear(self, case):
        """Returns "harmless", "mended" or "nothing left". Raises if `ccs` is wrong."""
        whole = lines = self._lines[case.clock]
        destroyed = []
        if case.damage:
            lines, destroyed = DAMAGES[case.damage](whole, case.line)
        self.path.write_bytes(damaged := b"".join(lines))
        os.utime(self.path, ns=(LONG_AGO_NS, LONG_AGO_NS))
        surviving = self._whole - _lost_with(whole, destroyed)
        sent, findings = self._sent(), self._findings()
        assert sent == self._foretold(), f"sent {sent}, foretold {self._foretold()}"
        if not findings:
            assert surviving <= (sent or set()), f"no finding, and {sent} of {surviving} is sent"
            return "harmless" if sent is not None else "nothing left"
        [finding] = findings
        lost = surviving - (sent or set())
        assert case.damage and finding["turns"] >= len(lost), f"{finding}, and {lost} is lost"
        assert lost or not self._only_tokens_at_stake(), f"{finding}, and nothing is lost"
        self._ccs.applied("repair")
        assert self.path.read_bytes().startswith(damaged)
        assert self.path.stat().st_mtime_ns == LONG_AGO_NS
        sent = self._sent()
        assert sent is not None and surviving <= sent, f"mended, {sent} of {surviving} is sent"
        assert sent == self._foretold(), f"mended, sent {sent}, foretold {self._foretold()}"
        assert self._ccs("repair", "--apply", "--json").json["result"] == "nothing_to_do"
        return "mended"

    def _sent(self):
        return tokens_sent(self._claude, self._directory, self._id)

    def _conversation(self):
        return read_conversation(real_disk(), str(self.path), self.path.stat().st_size)

    def _foretold(self):
        conversation = self._conversation()
        resume = conversation.tree().actual
        texts = (said.text for said in conversation.said() if said.id in resume.turns)
        return None if resume.fails else set(TOKEN.findall(" ".join(texts)))

    def _only_tokens_at_stake(self):
        """A slash command is a turn too, but has no token by which to see that it was lost."""
        conversation = self._conversation()
        at_stake = {each.id for each in conversation.tree().at_stake}
        return all(TOKEN.search(said.text) for said in conversation.said() if said.id in at_stake)

    def _findings(self):
        findings = self._ccs("doctor", "--json").json["findings"]
        return [each for each in findings if each["kind"] == "broken_thread"]


def _lost_with(lines, destroyed):
    """The tokens of these records. With a boundary goes its list of the messages that it kept."""
    places = set(destroyed)
    for at in destroyed:
        if b'"subtype":"compact_boundary"' in lines[at]:
            places.update(range(at))
    messages = (each for each in (json.loads(lines[at]) for at in places) if "uuid" in each)
    return {token for each in messages for token in TOKEN.findall(json.dumps(each.get("message")))}
