"""Asks a CLI what a new conversation would get from the user's config, which a resumed one would ignore."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from termyard.agents.modes import ModeSpec
from termyard.agents.resuming import DefaultsContext, DefaultsQuery
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.host import protocol
from termyard.launch.capture import capture
from termyard.launch.environment import TERMINAL
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.probe import UNATTENDED
from termyard.launch.request import Launch
from termyard.model.choices import Choices, ModeInForce, ModelChoices
from termyard.model.errors import Conflict, Problem
from termyard.sessions.host_connection import PROBE_SUFFIX, HostConnection, appearance_of, command_of
from termyard.sessions.record import SessionRecord
from termyard.store.files import write_private

# This is wide enough for every CLI to show its mode in full.
PROBE_COLS, PROBE_ROWS = 120, 40
PROBE_POLL_SECONDS, PROBE_TIMEOUT_SECONDS = 0.1, 45
# A CLI may draw its prompt before it has applied its config, or before a dialog.
STEADY_SECONDS = 1


@dataclass(eq=False)
class ModeProbe:
    """Finds out which permission mode a new conversation would start in.

    That depends on layers of config, on policies, on the model and on the CLI's version, so only the CLI can say. It is
    started in a hidden terminal with no prompt, and ended as soon as it shows its mode.
    """

    _launcher: Launcher
    _host: HostConnection

    async def run(self, record: SessionRecord, launch: Launch, modes: ModeSpec) -> ModeInForce:
        fresh = Launch(agent=launch.agent, cwd=launch.cwd, choices=launch.choices, keeps_model=launch.keeps_model)
        prepared = await self._launcher.prepare(replace(fresh, extra_args=modes.probe_args))
        await asyncio.to_thread(_write_files, prepared)
        terminal, command = record.id + PROBE_SUFFIX, command_of(prepared.plan, TERMINAL)
        appearance = appearance_of(record.model_copy(update={"cols": PROBE_COLS, "rows": PROBE_ROWS}))
        try:
            await self._host.execute(protocol.Spawn(terminal=terminal, command=command, appearance=appearance))
            return modes.adjust_for_flags(await self._read(terminal, prepared, modes), prepared.unseen_flags)
        finally:
            with suppress(Problem):  # `HostSync` closes a terminal that is left over.
                await self._host.execute(protocol.Close(terminal=terminal))

    async def _read(self, terminal: str, prepared: PreparedLaunch, modes: ModeSpec) -> ModeInForce:
        read, screens = modes.read_probe or modes.read_screen, prepared.backend.screens
        last, since, cause = None, time.monotonic(), "did not show it in time"
        deadline = since + PROBE_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            screen = (await self._host.read_screen(terminal)).text
            if (reading := read(screen)) != last:
                last, since = reading, time.monotonic()
            elif reading and time.monotonic() >= since + STEADY_SECONDS:
                return reading
            if not reading and screens and (dialog := screens.find_dialog(screen)):
                cause = f"stopped at “{dialog.summary}”"
                break
            await asyncio.sleep(PROBE_POLL_SECONDS)
        raise Conflict(
            f"Nothing was changed. {prepared.entry.definition.label} was started to see which permission mode your "
            f"config gives, but {cause}. Choose another mode."
        )


@dataclass(eq=False)
class DefaultsProbe:
    """Finds out which model, effort and so on a new conversation would get for the choices that a launch omits."""

    _launcher: Launcher

    async def run(self, record: SessionRecord, launch: Launch, query: DefaultsQuery) -> ModelChoices:
        model = launch.choices.model
        omitted = [name for name in query.kept if getattr(launch.choices, name) is None]
        if not omitted:
            return ModelChoices()
        choices = Choices(model=model, account=launch.choices.account)
        fresh = Launch(agent=launch.agent, cwd=launch.cwd, choices=choices, keeps_model=True, extra_args=query.args)
        prepared = await self._launcher.prepare(fresh.in_mode(ModeInForce(args=())))
        plan, had_effort = prepared.plan, bool(record.choices.effort or record.conversation.defaults.effort)
        context = DefaultsContext(model, plan.cwd, plan.env, had_effort)

        def parse(output: bytearray) -> ModelChoices | None:
            with suppress(*PARSE_ERRORS):
                return query.parse(output.decode(errors="replace"), context)
            return None

        with suppress(OSError):
            await asyncio.to_thread(_write_files, prepared)
            run = await capture(
                plan.argv,
                plan.env | UNATTENDED,
                seconds=PROBE_TIMEOUT_SECONDS,
                cwd=plan.cwd,
                requests=query.requests,
                is_answered=lambda output: query.is_answered(output.decode(errors="replace")),
            )
            if found := await asyncio.to_thread(parse, run.stdout):
                return ModelChoices(**{"model": model} | found.model_dump(include=set(omitted)))
        wanted = omitted[0].replace("_", " ")
        raise Conflict(
            f"Nothing was changed. {prepared.entry.definition.label} was asked which {wanted} your config gives, but "
            f"did not say. Choose the {wanted} by name."
        )


def _write_files(prepared: PreparedLaunch) -> None:
    for path, text in prepared.plan.files.items():
        write_private(path, text)
