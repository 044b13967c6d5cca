"""Sends a prompt to a session, and reports success only once the agent is seen to have it."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from weakref import WeakValueDictionary

import psutil

from termyard.core.container import Service, Stopping
from termyard.core.tasks import cancel_and_wait
from termyard.features.input.blind import type_blind
from termyard.features.input.box import InputBox
from termyard.features.input.idempotency import Attempt, IdempotencyStore
from termyard.features.input.keyboard import Keyboard, polling
from termyard.features.input.mailbox import Mailbox
from termyard.features.input.model import CLEARABLE, IN_DOUBT, Delivery, Sent, blocked, unsure
from termyard.features.input.prompt import Prompt
from termyard.features.input.proof import Proof
from termyard.features.input.readiness import ReadinessWaiter
from termyard.features.input.state import InputStates
from termyard.features.status.agent_events import AgentEventHandler
from termyard.features.status.source_state import SourceStates
from termyard.features.status.transcripts import TranscriptWatch
from termyard.host import protocol
from termyard.launch import set_up
from termyard.model.errors import Conflict, Invalid, Problem
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.folder import DataFolder

# For a box to come back that a redraw has hidden, and for the first one of a CLI that is starting.
BOX_SECONDS, FIRST_BOX_SECONDS = 1, 20
SLOWEST_START_SECONDS = 120
# Keys that have reached the terminal this recently may not show yet.
ECHO_SECONDS = 0.3
# For a plug-in or a transcript to show the text, after the user's own hooks have run.
PROOF_SECONDS, PROOF_SECONDS_AT_SHUTDOWN = 20, 2
# How often, and for how many looks without a dialog, a text is looked for that could not be erased at once.
LEFTOVER_SECONDS, LEFTOVER_LOOKS = 0.5, 120


@dataclass(frozen=True)
class Options:
    # Closes a view, leaves shell mode or erases a draft, where one of those would refuse the prompt.
    clear: bool = False
    # A leading `/name` or `!program` is a command to the agent's CLI.
    allows_commands: bool = True
    # Refuses a shell or a login, which would take the prompt for something else.
    needs_agent: bool = False


class PromptSender(Service):
    """Any refusal whose code is not in `IN_DOUBT` means that the session has not got the prompt."""

    def __init__(
        self,
        sessions: SessionStore,
        lifecycle: SessionLifecycle,
        host: HostConnection,
        receipts: IdempotencyStore,
        start_up: ReadinessWaiter,
        agent_events: AgentEventHandler,
        transcripts: TranscriptWatch,
        folder: DataFolder,
        stopping: Stopping,
        states: InputStates,
        sources: SourceStates,
    ) -> None:
        self._sessions = sessions
        self._lifecycle = lifecycle
        self._host = host
        self._receipts = receipts
        self._start_up = start_up
        self._agent_events = agent_events
        self._transcripts = transcripts
        self._folder = folder
        self._stopping = stopping
        self._states = states
        self._sources = sources
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._keyboards: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._leftovers: dict[str, tuple[InputBox, asyncio.Task[None]]] = {}

    async def stop(self) -> None:
        await cancel_and_wait(task for _, task in self._leftovers.values())

    async def submit(
        self,
        session: str,
        text: str,
        options: Options = Options(),
        *,
        files: Sequence[str] = (),
        key: str | None = None,
    ) -> Sent:
        prompt = Prompt(text, files)
        content = repr((prompt.text, prompt.quoted_files))
        async with self._receipts.attempt(self._sessions.get(session), key, content) as attempt:
            if receipt := await attempt.earlier():
                return Sent(delivery=receipt.delivery or Delivery.UNCONFIRMED)
            return await self.deliver(session, prompt, options, attempt)

    async def deliver(self, session: str, prompt: Prompt, options: Options, attempt: Attempt) -> Sent:
        """For a caller that has looked for an earlier attempt itself."""
        async with self._once_started(session) as record:
            _check(record, options)
            keyboard, began_at = Keyboard(record, self._lifecycle, self._host), datetime.now(UTC)
            try:
                sent = await self._send(keyboard, prompt, options, attempt)
            except Problem as problem:
                if attempt.has_begun and problem.code not in IN_DOUBT:
                    raise unsure(str(problem)) from None
                raise
            with self._states.edit(record) as state:
                state.prompted_at = began_at
            with suppress(Problem):  # It has arrived, whatever the disk says.
                await attempt.complete(sent.delivery)
            return sent

    async def type_keys(self, session: str, keys: str, key: str | None) -> None:
        """Raw keys, which may well be meant for a dialog."""
        async with self._receipts.attempt(self._sessions.get(session), key, repr(keys)) as attempt:
            if not await attempt.earlier():
                async with self._keyboards.setdefault(session, asyncio.Lock()), attempt.writing():
                    await self._host.execute(protocol.Write(terminal=session, data=keys.encode()))
                await attempt.complete(Delivery.UNCONFIRMED)

    @asynccontextmanager
    async def _once_started(self, session: str) -> AsyncIterator[SessionRecord]:
        """One prompt at a time, in the order in which they came. A restart means another wait."""
        async with self._turns.setdefault(session, asyncio.Lock()):
            while True:
                record = self._sessions.get(session)
                awaited = record.run
                if not record.backend.is_shell:
                    await self._start_up.wait_for(record)
                async with self._lifecycle.locked(session) as record:
                    if record.run is awaited:
                        break
            yield record

    @asynccontextmanager
    async def _typing(self, session: str) -> AsyncIterator[None]:
        async with self._keyboards.setdefault(session, asyncio.Lock()):
            with self._host.holding_keys(session):
                yield

    async def _send(self, keyboard: Keyboard, prompt: Prompt, options: Options, attempt: Attempt) -> Sent:
        record, input = keyboard.record, keyboard.backend.input
        if record.is_plain_shell() or record.sign_in or not input:
            async with self._typing(record.id):
                await type_blind(keyboard, prompt, attempt)
            return Sent(delivery=Delivery.COMMAND if record.is_plain_shell() else Delivery.UNCONFIRMED)
        if not (prompt.text.strip() or prompt.files):
            raise Invalid("The prompt is blank.")
        if prompt.is_exit and not options.allows_commands:
            raise Invalid(f"{keyboard.backend.label} would quit on that word alone. Say more.")
        await self._erase_leftover(record.id)
        box = InputBox(keyboard, input, self._sources)
        is_shell = options.allows_commands and await asyncio.to_thread(prompt.is_shell_command, record.pid)
        may_be_command = options.allows_commands and bool(is_shell or prompt.slash_command or prompt.is_exit)
        mailbox = Mailbox(self._folder.sessions / record.id, keyboard.backend.label)
        if may_be_starting := self._may_be_starting(record):
            await box.wait_until_shown(FIRST_BOX_SECONDS)
        has_plug_in = input.has_mailbox and await mailbox.has_listener(may_be_starting=may_be_starting)
        try:
            with self._agent_events.collecting_prompts(record) as reports:
                proof = Proof(record, input, reports, has_plug_in=has_plug_in)
                if has_plug_in and not may_be_command:
                    await _post(mailbox, keyboard, box, prompt, options, attempt)
                    is_command = False
                else:
                    await self._make_room(record, box, options)
                    async with self._typing(record.id):
                        await asyncio.sleep(self._host.typed_at(record.id) + ECHO_SECONDS - time.monotonic())
                        is_command = await box.send(prompt, attempt, is_shell=is_shell, may_be_command=may_be_command)
                if is_command:
                    return Sent(delivery=Delivery.COMMAND, cleared=box.cleared)
                delivery = await self._await_proof(keyboard, box, prompt, attempt, proof)
                return Sent(delivery=delivery, cleared=box.cleared)
        except Problem as problem:
            if box.cleared and box.cleared.strip():  # There will be no result to keep it in.
                raise type(problem)(f"{problem} Its draft was “{box.cleared}”.", code=problem.code) from None
            raise
        finally:
            if box.pasted and not self._stopping.is_set():
                self._leftovers[record.id] = box, asyncio.create_task(self._watch_leftover(keyboard, box))

    def _may_be_starting(self, record: SessionRecord) -> bool:
        """Once a key has reached this process, it may have opened a view, which won't go by itself."""
        age = (datetime.now(UTC) - record.tracked.started_at).total_seconds()
        return age < SLOWEST_START_SECONDS and self._host.typed_at(record.id) < time.monotonic() - age

    async def _make_room(self, record: SessionRecord, box: InputBox, options: Options) -> None:
        try:
            await box.wait_until_empty(BOX_SECONDS)
        except Conflict as refusal:
            if not (options.clear and refusal.code in CLEARABLE):
                raise
            async with self._typing(record.id):
                await box.clear()

    async def _await_proof(
        self, keyboard: Keyboard, box: InputBox, prompt: Prompt, attempt: Attempt, proof: Proof
    ) -> Delivery:
        record, label, began = keyboard.record, keyboard.backend.label, time.monotonic()
        async for _ in polling(PROOF_SECONDS):
            await self._transcripts.catch_up(record)
            if proof.shows(prompt) or await box.has_queued(prompt):
                box.pasted = None
                return Delivery.CONFIRMED
            if proof.why_blocked(prompt) is not None or await box.is_handed_back(prompt):
                await attempt.withdraw()
                async with self._typing(record.id):
                    await box.erase_if_handed_back(prompt)
                await self._transcripts.catch_up(record)  # The box can be quicker than the record of the reason.
                raise blocked(label, proof.why_blocked(prompt))
            if not proof.was_working and await keyboard.asks_outside_turn():
                box.pasted = None
                return Delivery.UNCONFIRMED
            is_shutting_down = self._stopping.is_set() and time.monotonic() > began + PROOF_SECONDS_AT_SHUTDOWN
            if keyboard.is_gone or is_shutting_down or not proof.is_worth_waiting_for:
                break
        if box.pasted is None and (proof.has_begun_turn or not proof.is_worth_waiting_for):
            return Delivery.UNCONFIRMED
        raise unsure(f"{label} gave no sign of having taken the prompt.")

    async def _erase_leftover(self, session: str) -> None:
        if leftover := self._leftovers.get(session):
            async with self._typing(session):
                await leftover[0].take_back()
                await leftover[0].flush()
            await cancel_and_wait([leftover[1]])
            self._leftovers.pop(session, None)

    async def _watch_leftover(self, keyboard: Keyboard, box: InputBox) -> None:
        """A dialog has come over the text, or the CLI has yet to show it."""
        session, looks = keyboard.record.id, 0
        try:
            while box.pasted and looks < LEFTOVER_LOOKS and not keyboard.is_gone and self._sessions.find(session):
                await asyncio.sleep(LEFTOVER_SECONDS)
                if not keyboard.record.status.request:
                    looks += 1
                    with suppress(Problem):
                        async with self._typing(session):
                            await box.take_back()
        finally:
            self._leftovers.pop(session, None)


async def _post(
    mailbox: Mailbox, keyboard: Keyboard, box: InputBox, prompt: Prompt, options: Options, attempt: Attempt
) -> None:
    keyboard.refuse_dialog(await keyboard.screen())
    try:
        await mailbox.post(prompt, attempt)
    except Conflict as refusal:
        if not (options.clear and refusal.code in CLEARABLE):
            raise
        await box.clear()
        await mailbox.post(prompt, attempt)


def _check(record: SessionRecord, options: Options) -> None:
    if not record.is_running:
        raise Conflict("It has exited.", code="exited")
    if options.needs_agent and record.sign_in:
        raise Conflict("It is signing in, and takes no prompts.")
    if options.needs_agent and record.is_plain_shell():
        raise Conflict("It is a shell, which would run the prompt as a command.", code="shell")
    if _is_setting_up(record):
        raise Conflict("Its set-up command has not finished, and would get the prompt.", code="setting_up")


def _is_setting_up(record: SessionRecord) -> bool:
    """What that command leaves unread would go to the agent's first dialog. Its own question is a dialog too."""
    if record.status.reason == set_up.RUNNING:  # Also when the agent has just taken over, and was not waited for.
        return True
    with suppress(psutil.Error):
        if record.pid and not record.status.request:
            return set_up.__file__ in psutil.Process(record.pid).cmdline()
    return False
