"""Finds out which permission mode a new conversation would start in.

That depends on layers of config, on policies, on the model and on the CLI's version, so only the CLI can say. It is
started in a hidden terminal with no prompt, and ended as soon as it shows its mode.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from termyard.agents.modes import ModeSpec
from termyard.host import protocol
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.request import Launch
from termyard.model.choices import ModeInForce
from termyard.model.errors import Conflict, Problem
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of, command_of
from termyard.sessions.record import SessionRecord

# This is wide enough for every CLI to show its mode in full.
COLS, ROWS = 120, 40
POLL_SECONDS, TIMEOUT_SECONDS = 0.1, 45
# A CLI may draw its prompt before it has applied its config, or before a dialog.
STEADY_SECONDS = 1


class ModeProbe:
    def __init__(self, launcher: Launcher, host: HostConnection) -> None:
        self._launcher = launcher
        self._host = host

    async def run(self, record: SessionRecord, launch: Launch, modes: ModeSpec) -> ModeInForce:
        fresh = Launch(agent=launch.agent, cwd=launch.cwd, choices=launch.choices, keeps_model=launch.keeps_model)
        prepared = await self._launcher.prepare(replace(fresh, extra_args=modes.probe_args))
        terminal, command = record.id + PROBE_SUFFIX, command_of(prepared.plan, TERMINAL)
        appearance = appearance_of(record.model_copy(update={"cols": COLS, "rows": ROWS}))
        try:
            await self._host.execute(protocol.Spawn(terminal=terminal, command=command, appearance=appearance))
            return modes.adjust_for_flags(await self._read(terminal, prepared, modes), prepared.unseen_flags)
        finally:
            with suppress(Problem):  # `HostSync` closes a terminal that is left over.
                await self._host.execute(protocol.Close(terminal=terminal))

    async def _read(self, terminal: str, prepared: PreparedLaunch, modes: ModeSpec) -> ModeInForce:
        read, screens = modes.read_probe or modes.read_screen, prepared.backend.screens
        last, since, cause = None, time.monotonic(), "did not show it in time"
        deadline = since + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            screen = (await self._host.read_screen(terminal)).text
            if (reading := read(screen)) != last:
                last, since = reading, time.monotonic()
            elif reading and time.monotonic() >= since + STEADY_SECONDS:
                return reading
            if not reading and screens and (dialog := screens.find_dialog(screen)):
                cause = f"stopped at “{dialog.summary}”"
                break
            await asyncio.sleep(POLL_SECONDS)
        raise Conflict(
            f"Nothing was changed. {prepared.entry.definition.label} was started to see which permission mode your "
            f"config gives, but {cause}. Choose another mode."
        )
