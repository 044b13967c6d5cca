"""Sends each follow-up when it is due, and at most once."""

import asyncio
import time
from dataclasses import dataclass

from termyard.core.events import on
from termyard.features.input.outcomes import CLEARABLE, IN_DOUBT, NOT_AT_PROMPT, UNSURE, Delivery, Sent
from termyard.features.input.progress import POLL_SECONDS, InputStates
from termyard.features.input.prompt import Prompt
from termyard.features.input.sender import Options, PromptSender
from termyard.features.prompts.follow_ups import (
    NO_STATUS,
    Obstacle,
    Queue,
    reason_to_hold,
    seconds_to_wait,
    seconds_until_prompt_turn,
    seconds_until_silent,
)
from termyard.features.prompts.queues import QueueChanged, QueueStore, find, without
from termyard.model import clock
from termyard.model.errors import NotFound, Problem, Unavailable
from termyard.model.status import State
from termyard.sessions.events import SessionChanged, SessionEvent
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.poller import Poller
from termyard.sessions.record import SessionRecord
from termyard.store.database import RETRY_SECONDS

# The user must have stopped typing for longer than it takes to think of a word.
QUIET_SECONDS = 5
# These obstacles are polled, because no status says that a draft has gone or a view has closed.
OBSTACLES, OBSTACLE_SECONDS = (*CLEARABLE, NOT_AT_PROMPT, "dialog_open"), 5


@dataclass(eq=False)
class FollowUpScheduler(Poller):
    _queues: QueueStore
    _sender: PromptSender
    _inputs: InputStates
    _host: HostConnection
    _lifecycle: SessionLifecycle

    def __post_init__(self) -> None:
        super().__post_init__()
        # When we last typed in each session, so that our own keys don't count as the user's typing.
        self._typed_at: dict[str, float] = {}

    async def start(self) -> None:
        await super().start()
        for record in self._sessions:
            if not record.is_running:  # Its queue may have yet to be put on hold.
                self.wake(record)

    async def stop(self) -> None:
        """Stop, but finish a follow-up that is being typed."""
        self._is_running = False
        for woken in self._wake_ups.values():
            woken.set()
        await asyncio.gather(*self._tasks)

    async def send_now(self, session: str, id: str, *, clear: bool) -> Sent:
        async with self._queues.locked(session) as (record, queue):
            async with self._queues.submission(record, find(queue, id)) as submission:
                if queue.held == UNSURE:  # The user has checked the terminal, and wants it sent.
                    await submission.withdraw()
            return await self._send(record, queue, id, clear=clear)

    @on(SessionChanged, QueueChanged)
    def wake_on_event(self, event: SessionEvent) -> None:
        self.wake(event.session)

    def should_poll(self, record: SessionRecord) -> bool:
        return self._queues.has_waiting(record.id)

    async def poll(self, record: SessionRecord) -> float | None:
        try:
            return await self._check(record.id)
        except Unavailable:
            return RETRY_SECONDS  # Nothing is typed until the disk can record it.
        except NotFound:
            return None  # The session has been closed. If it is reopened, its queue is held as restarted.

    async def _check(self, session: str) -> float | None:
        """Send the next follow-up if it is due. Return the seconds until the next check, if one is needed."""
        async with self._queues.locked(session) as (record, queue):
            async with self._lifecycle.locked(session):
                pass  # Wait for any restart, which would put the queue on hold.
            now = clock.now()
            if queue.held or not queue.items:
                return None
            if hold := reason_to_hold(queue, record, now):
                await self._queues.save(session, queue.replace(held=hold, obstacle=None))
                if hold == "no_turn" and record.status.state is State.DONE:
                    # We marked this result as seen because the work went on. It has not, and the user must be told.
                    self._sessions.mark_unread(record)
                return None
            if (until_silent := seconds_until_silent(record, now)) == 0:
                if queue.obstacle != NO_STATUS:
                    await self._queues.save(session, queue.replace(obstacle=NO_STATUS))
                return None
            starting = seconds_until_prompt_turn(record, self._inputs.of(record).prompted_at, now)
            seconds = starting or seconds_to_wait(queue, record, now)
            is_due = seconds is not None and seconds <= 0
            if queue.obstacle and not is_due:
                await self._queues.save(session, queue.replace(obstacle=None))
            pause = self._seconds_until_quiet(session)
            self._queues.set_waiting_for_user(session, is_due and pause > 0)
            if not is_due or pause > 0:
                return pause if is_due else until_silent or seconds
            if self._sender.is_delivering(session):
                return POLL_SECONDS  # That prompt's turn comes first.
            try:
                await self._send(record, queue, queue.items[0].id, clear=False)
            except Problem as problem:
                return await self._handle_error(record, queue, problem)
            return None

    async def _handle_error(self, record: SessionRecord, queue: Queue, problem: Problem) -> float | None:
        # A dialog that the status shows ends with an event. A stopping server leaves the queue to the next one.
        if not self._queues.has_waiting(record.id) or record.status.request or problem.code == "stopping":
            return None
        obstacle = Obstacle(code=problem.code, message=str(problem))
        if problem.code not in OBSTACLES:
            await self._queues.save(record.id, queue.replace(held="refused", obstacle=obstacle))
            return None
        if obstacle != queue.obstacle:
            await self._queues.save(record.id, queue.replace(obstacle=obstacle))
        return OBSTACLE_SECONDS

    async def _send(self, record: SessionRecord, queue: Queue, id: str, *, clear: bool) -> Sent:
        item, rest, status = find(queue, id), without(queue, id), record.status
        sent = Queue.from_now(record, rest).replace(sent_at=clock.now())
        try:
            async with self._queues.submission(record, item) as submission:
                if entry := await submission.earlier():
                    result = Sent(delivery=entry.delivery or Delivery.UNCONFIRMED)
                else:
                    options = Options(clear=clear, needs_agent=True)
                    result = await self._sender.deliver(record.id, Prompt(item.text, item.files), options, submission)
        except Problem as problem:
            if problem.code in IN_DOUBT:
                await self._queues.save(record.id, queue.replace(items=(item, *rest), held=UNSURE, obstacle=None))
            raise
        recent = {id: at for id, at in self._typed_at.items() if at > time.monotonic() - QUIET_SECONDS}
        self._typed_at = recent | {record.id: self._host.typed_at(record.id)}
        # The work continues, so this result needs no attention. The one after the last follow-up will.
        if record.status is status and status.state is State.DONE:
            self._sessions.mark_seen(record)
        await self._queues.save(record.id, sent)
        return result

    def _seconds_until_quiet(self, session: str) -> float:
        typed_at = self._host.typed_at(session)
        return 0 if typed_at == self._typed_at.get(session) else typed_at + QUIET_SECONDS - time.monotonic()
