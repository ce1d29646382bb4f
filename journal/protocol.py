from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from journal.records import Effect, Reached
from journal.replay import NOWHERE, Replayed, Table, next_phase, replay

if TYPE_CHECKING:
    from transitions import Machine


PLANNED = "planned"
COMMITTED = "committed"
REMEMBERED = "remembered"
COMPLETED = "completed"
ABORTING = "aborting"
ROLLED_BACK = "rolled_back"
ADVANCE = "advance"
ABORT = "abort"


class Protocol:
    """A kind of operation: its state machine, and each phase's work, synced before it is logged."""

    def __init__(
        self,
        name: str,
        machine: "Machine",
        work: Mapping[str, Callable[..., None]],  # each takes the `Operation`
        admits: Callable[[Effect], bool],
        succeeds: "Protocol | None" = None,
    ) -> None:
        """A released state machine never changes. A new one `succeeds` it, as the next version."""
        self.name = name
        self.version: int = succeeds.version + 1 if succeeds else 1
        earlier = succeeds.versions if succeeds else {}
        self.versions: dict[int, Protocol] = {**earlier, self.version: self}
        self.work, self.admits = work, admits
        self.phases = tuple(str(state) for state in machine.states)
        assert self.phases[0] == machine.initial == PLANNED
        assert set(machine.events) == {ADVANCE, ABORT}
        assert set(work) <= set(self.phases)
        self.table = Table(
            self._destinations(machine, ADVANCE),
            self._destinations(machine, ABORT),
            self.phases.index(COMMITTED),
        )

    def _destinations(self, machine: "Machine", trigger: str) -> tuple[int, ...]:
        transitions = machine.get_transitions(trigger)
        leads_to = {step.source: self.phases.index(str(step.dest)) for step in transitions}
        assert len(leads_to) == len(transitions), "a phase has one way forward and one way back"
        return tuple(leads_to.get(phase, NOWHERE) for phase in self.phases)

    def replay(self, records: Sequence[Reached]) -> Replayed | None:
        """Where these records lead from `planned`. None if the state machine forbids them."""
        position = {phase: index for index, phase in enumerate(self.phases)}
        return replay(self.table, [position.get(record.phase, NOWHERE) for record in records])

    def next_phase(self, replayed: Replayed, interrupted: bool) -> str | None:
        """The phase to work toward, or None at the end. See `journal.replay.next_phase`."""
        phase = next_phase(self.table, replayed, interrupted)
        return None if phase == NOWHERE else self.phases[phase]

    def mermaid(self, visited: Sequence[str] = ()) -> str:
        """The state machine as a Mermaid diagram, with the `visited` phases highlighted."""
        lines = ["stateDiagram-v2", f"    [*] --> {PLANNED}"]
        for trigger, destinations in (ADVANCE, self.table.forward), (ABORT, self.table.back):
            lines += [
                f"    {source} --> {self.phases[destination]}: {trigger}"
                for source, destination in zip(self.phases, destinations, strict=True)
                if destination != NOWHERE
            ]
        if visited:
            lines.append("    classDef visited fill:#2e7d32,color:#fff")
            lines.append(f"    class {','.join(visited)} visited")
        return "\n".join(lines)
