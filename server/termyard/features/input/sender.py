"""Sends a prompt to a session, and reports success only once the agent is seen to have it."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import psutil

from termyard.core.container import Service, Stopping
from termyard.core.tasks import KeyedLocks, cancel_and_wait
from termyard.features.input.box import InputBox
from termyard.features.input.confirmation import Confirmation
from termyard.features.input.idempotency import IdempotencyStore, Submission
from termyard.features.input.keyboard import Keyboard, polling, type_unchecked
from termyard.features.input.mailbox import Mailbox
from termyard.features.input.outcomes import CLEARABLE, IN_DOUBT, Delivery, Sent, blocked, unsure
from termyard.features.input.progress import InputStates, ReadinessWaiter
from termyard.features.input.prompt import Prompt
from termyard.features.status.agent_events import AgentEventHandler, SourceStates
from termyard.features.status.transcripts import TranscriptWatch
from termyard.host import protocol
from termyard.launch import set_up
from termyard.model import clock
from termyard.model.errors import Conflict, Invalid, Problem
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.folder import DataFolder

# How long to wait for a box that a redraw has hidden, and for the first box of a CLI that is starting.
BOX_SECONDS, FIRST_BOX_SECONDS = 1, 20
SLOWEST_START_SECONDS = 120
# Keys that have reached the terminal this recently may not show yet.
ECHO_SECONDS = 0.3
# How long to wait for a plug-in or a transcript to show the text, after the user's own hooks have run.
CONFIRM_SECONDS, CONFIRM_SECONDS_AT_SHUTDOWN = 20, 2
# Text that could not be erased at once is checked at this interval, this many times, while no dialog is open.
LEFTOVER_SECONDS, LEFTOVER_CHECKS = 0.5, 120


@dataclass(frozen=True)
class Options:
    # First close a view, leave shell mode or erase a draft, if one of those would block the prompt.
    clear: bool = False
    # A leading `/name` or `!program` is a command to the agent's CLI.
    allows_commands: bool = True
    # Refuse a shell or a login, which would take the prompt for something else.
    needs_agent: bool = False


@dataclass(eq=False)
class PromptSender(Service):
    """Sends prompts. After an error, nothing was delivered unless the error's code is in `IN_DOUBT`."""

    _sessions: SessionStore
    _lifecycle: SessionLifecycle
    _host: HostConnection
    _idempotency: IdempotencyStore
    _readiness: ReadinessWaiter
    _agent_events: AgentEventHandler
    _transcripts: TranscriptWatch
    _folder: DataFolder
    _stopping: Stopping
    _states: InputStates
    _sources: SourceStates

    def __post_init__(self) -> None:
        self._prompt_locks = KeyedLocks()
        self._typing_locks = KeyedLocks()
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
        async with self._idempotency.submission(self._sessions.get(session), key, content) as submission:
            if entry := await submission.earlier():
                return Sent(delivery=entry.delivery or Delivery.UNCONFIRMED)
            await self._readiness.wait_for_first_prompt(self._sessions.get(session))
            return await self.deliver(session, prompt, options, submission)

    async def deliver(self, session: str, prompt: Prompt, options: Options, submission: Submission) -> Sent:
        """Send a prompt. The caller must already have checked for an earlier submission."""
        async with self._when_ready(session) as record:
            _check(record, options)
            keyboard, began_at = Keyboard(record, self._lifecycle, self._host), clock.now()
            try:
                sent = await self._send(keyboard, prompt, options, submission)
            except Problem as problem:
                if submission.has_begun and problem.code not in IN_DOUBT:
                    raise unsure(str(problem)) from None
                raise
            with self._states.edit(record) as state:
                state.prompted_at, state.awaits_first_prompt = began_at, False
            with suppress(Problem):  # The prompt has arrived, even if the disk fails now.
                await submission.complete(sent.delivery)
            return sent

    def is_delivering(self, session: str) -> bool:
        return self._prompt_locks[session].locked()

    async def type_keys(self, session: str, keys: str, key: str | None) -> None:
        """Type raw keys. Unlike a prompt, they may go into a dialog."""
        async with self._idempotency.submission(self._sessions.get(session), key, repr(keys)) as submission:
            if not await submission.earlier():
                async with self._typing_locks[session], submission.writing():
                    await self._host.execute(protocol.Write(terminal=session, data=keys.encode()))
                await submission.complete(Delivery.UNCONFIRMED)

    @asynccontextmanager
    async def _when_ready(self, session: str) -> AsyncIterator[SessionRecord]:
        """Wait for earlier prompts, and for the CLI to be ready. If it restarts meanwhile, wait again."""
        async with self._prompt_locks[session]:
            while True:
                record = self._sessions.get(session)
                awaited = record.run
                if not record.backend.is_shell:
                    await self._readiness.wait_for(record)
                async with self._lifecycle.locked(session) as record:
                    if record.run is awaited:
                        break
            yield record

    @asynccontextmanager
    async def _typing(self, session: str) -> AsyncIterator[None]:
        async with self._typing_locks[session]:
            with self._host.delaying_keys(session):
                yield

    async def _send(self, keyboard: Keyboard, prompt: Prompt, options: Options, submission: Submission) -> Sent:
        record, input = keyboard.record, keyboard.backend.input
        if record.is_plain_shell() or record.sign_in or not input:
            async with self._typing(record.id):
                await type_unchecked(keyboard, prompt, submission)
            return Sent(delivery=Delivery.COMMAND if record.is_plain_shell() else Delivery.UNCONFIRMED)
        if not (prompt.text.strip() or prompt.files):
            raise Invalid("The prompt is blank.")
        if prompt.is_exit and not options.allows_commands:
            raise Invalid(f"{keyboard.backend.label} would quit on that word alone. Add more text.")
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
                confirmation = Confirmation(record, input, reports, has_plug_in=has_plug_in)
                if has_plug_in and not may_be_command:
                    await _post(mailbox, keyboard, box, prompt, options, submission)
                    is_command = False
                else:
                    await self._empty_box(record, box, options)
                    async with self._typing(record.id):
                        await asyncio.sleep(self._host.typed_at(record.id) + ECHO_SECONDS - time.monotonic())
                        is_command = await box.send(
                            prompt, submission, is_shell=is_shell, may_be_command=may_be_command
                        )
                if is_command:
                    return Sent(delivery=Delivery.COMMAND, cleared=box.cleared)
                delivery = await self._await_confirmation(keyboard, box, prompt, submission, confirmation)
                return Sent(delivery=delivery, cleared=box.cleared)
        except Problem as problem:
            if box.cleared and box.cleared.strip():  # No result will carry the draft, so the error must.
                raise type(problem)(f"{problem} Its draft was “{box.cleared}”.", code=problem.code) from None
            raise
        finally:
            if box.pasted and not self._stopping.is_set():
                self._leftovers[record.id] = box, asyncio.create_task(self._watch_leftover(keyboard, box))

    def _may_be_starting(self, record: SessionRecord) -> bool:
        """Whether the CLI may still be starting. Once a key is typed, a menu may be hiding the box instead."""
        age = clock.elapsed(record.tracked.started_at).total_seconds()
        return age < SLOWEST_START_SECONDS and self._host.typed_at(record.id) < time.monotonic() - age

    async def _empty_box(self, record: SessionRecord, box: InputBox, options: Options) -> None:
        try:
            await box.wait_until_empty(BOX_SECONDS)
        except Conflict as refusal:
            if not (options.clear and refusal.code in CLEARABLE):
                raise
            async with self._typing(record.id):
                await box.clear()

    async def _await_confirmation(
        self, keyboard: Keyboard, box: InputBox, prompt: Prompt, submission: Submission, confirmation: Confirmation
    ) -> Delivery:
        record, label, began = keyboard.record, keyboard.backend.label, time.monotonic()
        async for _ in polling(CONFIRM_SECONDS):
            is_queued = await box.has_queued(prompt)  # Grok also lists a prompt that a hook has blocked.
            await self._transcripts.catch_up(record)
            if confirmation.is_confirmed(prompt) or (is_queued and confirmation.why_blocked(prompt) is None):
                box.pasted = None
                return Delivery.CONFIRMED
            if confirmation.why_blocked(prompt) is not None or await box.is_restored(prompt):
                await submission.withdraw()
                async with self._typing(record.id):
                    await box.erase_if_restored(prompt)
                await self._transcripts.catch_up(record)  # The box can change before the reason is recorded.
                raise blocked(label, confirmation.why_blocked(prompt))
            if not confirmation.was_working and await keyboard.has_pre_turn_dialog():
                box.pasted = None
                return Delivery.UNCONFIRMED
            is_shutting_down = self._stopping.is_set() and time.monotonic() > began + CONFIRM_SECONDS_AT_SHUTDOWN
            if keyboard.is_gone or is_shutting_down or not confirmation.may_still_arrive:
                break
        if box.pasted is None and (confirmation.has_begun_turn or not confirmation.may_still_arrive):
            return Delivery.UNCONFIRMED
        raise unsure(f"{label} gave no sign of having taken the prompt.")

    async def _erase_leftover(self, session: str) -> None:
        if leftover := self._leftovers.get(session):
            async with self._typing(session):
                await leftover[0].erase_pasted()
                await leftover[0].erase_unseen_paste()
            await cancel_and_wait([leftover[1]])
            self._leftovers.pop(session, None)

    async def _watch_leftover(self, keyboard: Keyboard, box: InputBox) -> None:
        """Keep trying to erase pasted text that a dialog has covered, or that the CLI has yet to show."""
        session, checks = keyboard.record.id, 0
        try:
            while box.pasted and checks < LEFTOVER_CHECKS and not keyboard.is_gone and self._sessions.find(session):
                await asyncio.sleep(LEFTOVER_SECONDS)
                if not keyboard.record.status.request:
                    checks += 1
                    with suppress(Problem):
                        async with self._typing(session):
                            await box.erase_pasted()
        finally:
            self._leftovers.pop(session, None)


async def _post(
    mailbox: Mailbox, keyboard: Keyboard, box: InputBox, prompt: Prompt, options: Options, submission: Submission
) -> None:
    keyboard.require_no_dialog(await keyboard.screen())
    try:
        await mailbox.post(prompt, submission)
    except Conflict as refusal:
        if refusal.code in CLEARABLE:  # The plug-in takes a dialog that has just opened for a view.
            keyboard.require_no_dialog(await keyboard.screen())
        if not (options.clear and refusal.code in CLEARABLE):
            raise
        await box.clear()
        await mailbox.post(prompt, submission)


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
    """Whether the set-up command is running. Input that it leaves unread would go to the agent's first dialog."""
    if record.status.reason == set_up.RUNNING:  # This also holds just after the agent has taken over.
        return True
    with suppress(psutil.Error):
        if record.pid and not record.status.request:  # The command's own question is refused as a dialog.
            return set_up.__file__ in psutil.Process(record.pid).cmdline()
    return False
