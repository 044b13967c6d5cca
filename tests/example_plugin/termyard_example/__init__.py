"""An example plug-in. It adds an agent, and a feature that counts the turns that each session has finished."""

from typing import Literal

from termyard.plugin import (
    Backend,
    Broadcast,
    Caller,
    Database,
    Dispatcher,
    Input,
    LastKnown,
    Mode,
    Module,
    Output,
    Right,
    Row,
    Service,
    SessionDeleted,
    State,
    StateChanged,
    machine_of,
    on,
)

SAMPLE = Backend(
    id="sample",
    label="Sample",
    color="#f2b544",
    commands=("sample",),
    install_hint="Put `sample` on your PATH.",
    permission_args={Mode.MANUAL: ("--ask",), Mode.BYPASS: ("--never-ask",)},
    prompt_args=("--", "{}"),
    instruction_args=("--rules", "{}"),
)


class CountRow(Row):
    turns: int


class Count(Output):
    id: str
    """The session's id."""
    turns: int


class Counts(Output):
    counts: list[Count]


class CountsMessage(Counts):
    type: Literal["turn_counts"] = "turn_counts"


class TurnCounter(Service):
    def __init__(self, database: Database, broadcast: Broadcast) -> None:
        self._table = database.table(CountRow)
        self._broadcast = broadcast
        self.turns: dict[str, int] = {}

    async def start(self) -> None:
        self.turns = {id: row.turns for id, row in (await self._table.load()).items()}

    @property
    def counts(self) -> list[Count]:
        return [Count(id=id, turns=turns) for id, turns in self.turns.items()]

    @on(StateChanged)
    def count_turn(self, event: StateChanged) -> None:
        if (event.previous, event.state) == (State.WORKING, State.DONE):
            id = event.session.id
            self.turns[id] = self.turns.get(id, 0) + 1
            self._table.save_soon(id, CountRow(turns=self.turns[id]))
            self._broadcast.send(CountsMessage(counts=self.counts))

    @on(SessionDeleted)
    def forget_session(self, event: SessionDeleted) -> None:
        if self.turns.pop(event.session.id, None):
            self._table.delete_soon(event.session.id)
            self._broadcast.send(CountsMessage(counts=self.counts))


module = Module(tables={"counts": CountRow})


class NoteRequest(Input):
    session: str


class Node(Output):
    """A model may have a name that Termyard uses too."""

    id: str


@module.hello("counts", replaced=CountsMessage)
def all_counts(counter: TurnCounter) -> list[Count]:
    return counter.counts


@module.operation("turns.list", route="GET /api/turns", for_agents=False, machine=LastKnown(all_counts))
async def list_counts(counter: TurnCounter) -> Counts:
    """List how many turns each session has finished, on every machine."""
    return Counts(counts=counter.counts)


@module.operation(
    "turns.note", route="POST /api/turns/notes", for_agents=Right.READ.on("session"), machine=machine_of("session")
)
async def add_note(counter: TurnCounter, dispatcher: Dispatcher, caller: Caller, request: NoteRequest) -> Node:
    """Add a note that says how many turns a session has finished."""
    text = f"Turns: {counter.turns.get(request.session, 0)}"
    note = await dispatcher.call(caller, "canvas.add", {"kind": "note", "text": text})
    return Node(id=note["id"])
