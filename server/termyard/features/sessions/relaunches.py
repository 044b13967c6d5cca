"""A CLI that restarts itself may refuse the conversation id that we gave it, since that now exists. It is resumed."""

from contextlib import suppress

from termyard.features.sessions.conversations import Conversations
from termyard.features.sessions.record import Record
from termyard.features.sessions.roster import Roster
from termyard.features.sessions.sources.poller import Poller
from termyard.features.sessions.terminals import Terminals
from termyard.model.errors import Problem
from termyard.status.bus import StatusBus


class Relaunches(Poller):
    def __init__(self, roster: Roster, bus: StatusBus, terminals: Terminals, conversations: Conversations) -> None:
        super().__init__(roster, bus)
        self._terminals = terminals
        self._conversations = conversations

    def concerns(self, record: Record) -> bool:
        run = record.run
        return bool(record.exit_code and record.backend.screens and not (run.is_resumed or run.resume_problem))

    async def look(self, record: Record) -> None:
        with suppress(Problem):  # The node then offers to resume it, as after any exit.
            screen = await self._terminals.read_screen(record.id)
            screens = record.backend.screens
            if screens and screens.has_id_conflict(screen.text) and self.concerns(record):
                await self._conversations.restart(record.id)
