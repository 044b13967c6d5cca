"""Stores each session's follow-ups. Every change passes through here, to the database and to every tab."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from termyard.core.container import Service
from termyard.core.events import Events, on
from termyard.core.tabs import Broadcast
from termyard.core.tasks import KeyedLocks
from termyard.features.canvas.trash import Trash
from termyard.features.input.idempotency import IdempotencyStore, Submission
from termyard.features.input.outcomes import UNSURE
from termyard.features.prompts.follow_ups import (
    MAX_FOLLOW_UPS,
    FollowUp,
    FollowUpQueue,
    FollowUpsMessage,
    Queue,
    QueueRow,
    awaits_turn,
    reason_to_hold,
)
from termyard.model import clock
from termyard.model.errors import Conflict, NotFound
from termyard.model.status import State
from termyard.sessions.events import ProcessLaunched, SessionDeleted, SessionEvent, SessionOpened
from termyard.sessions.record import SessionRecord
from termyard.sessions.store import SessionStore
from termyard.store.database import Database


class QueueChanged(SessionEvent):
    """The session's follow-ups have changed."""


@dataclass(eq=False)
class QueueStore(Service):
    _database: Database
    _sessions: SessionStore
    _trash: Trash
    _broadcast: Broadcast
    _idempotency: IdempotencyStore
    _events: Events

    def __post_init__(self) -> None:
        self._table = self._database.table(QueueRow)
        self._queues: dict[str, Queue] = {}
        self._waiting_for_user: set[str] = set()
        self._locks = KeyedLocks()
        self._first_prompts: dict[str, FollowUp] = {}

    async def start(self) -> None:
        for session, row in (await self._table.load()).items():
            if self._sessions.find(session) or session in self._trash:
                self._queues[session] = row.to(Queue)
            elif await self._database.is_whole():  # It was deleted while this module was disabled.
                self._table.delete_soon(session)
        for record in self._sessions:
            if record.id in self._queues:
                self._queues[record.id] = await self._after_crash(record, self._queues[record.id])
                self._mark_session(record.id)
        for session, queue in self._queues.items() if self._database.is_outdated else ():
            if queue.items and not queue.held:  # The user may have dropped or edited them since the backup.
                self._queues[session] = queue.replace(held="restarted")
                self._table.save_soon(session, QueueRow.of(self._queues[session]))
                self._mark_session(session)

    async def _after_crash(self, record: SessionRecord, queue: Queue) -> Queue:
        """Repair a queue. A follow-up with an idempotency entry was sent, or being sent, after the queue was stored."""
        for item in queue.items:
            async with self.submission(record, item) as submission:
                if entry := await submission.look_up():
                    rest = without(queue, item.id)
                    if not entry.is_complete:
                        return queue.replace(items=(item, *rest), held=UNSURE)
                    queue = queue.replace(items=rest, held=None, obstacle=None, sent_at=clock.now())
        return queue

    def submission(self, record: SessionRecord, item: FollowUp) -> AbstractAsyncContextManager[Submission]:
        return self._idempotency.submission(record, f"follow-up {item.id}")

    @property
    def views(self) -> list[FollowUpQueue]:
        """All queues with follow-ups, including those of closed sessions, which may be reopened."""
        sessions = (each for each in self._queues if self._sessions.find(each) or each in self._trash)
        return [self.view(session) for session in sessions if self._queues[session].items]

    def view(self, session: str) -> FollowUpQueue:
        queue = self._queues[session]
        is_giving_way = session in self._waiting_for_user and not queue.held
        return FollowUpQueue(
            session=session,
            items=list(queue.items),
            held=queue.held,
            is_giving_way=is_giving_way,
            obstacle=queue.obstacle,
        )

    def has_waiting(self, session: str) -> bool:
        queue = self._queues.get(session)
        return bool(queue and queue.items and not queue.held)

    @asynccontextmanager
    async def locked(self, session: str) -> AsyncIterator[tuple[SessionRecord, Queue]]:
        """Lock a session's queue, so that no follow-up changes while it is being typed."""
        async with self._locks[session]:
            record = self._sessions.get(session)
            yield record, self._queues.get(session) or Queue.from_now(record)

    async def add(self, session: str, text: str) -> None:
        async with self.locked(session) as (record, queue):
            if record.sign_in or record.is_plain_shell():
                raise Conflict("Follow-ups need an agent, and none is running here.", code="shell")
            if len(queue.items) >= MAX_FOLLOW_UPS:
                raise Conflict(f"It has {MAX_FOLLOW_UPS} follow-ups, which is the limit. Drop one first.")
            now = clock.now()
            if not queue.items and not awaits_turn(queue, record, now):
                queue = Queue.from_now(record).replace(held="failed" if record.status.state is State.ERROR else None)
            items = (*queue.items, FollowUp(id=secrets.token_hex(6), text=text))
            await self.save(session, queue.replace(items=items, held=queue.held or reason_to_hold(queue, record, now)))

    async def edit(self, session: str, id: str, text: str) -> None:
        async with self.locked(session) as (_, queue):
            old = find(queue, id)
            items = tuple(each.replace(text=text) if each is old else each for each in queue.items)
            await self.save(session, queue.replace(items=items))

    async def drop(self, session: str, id: str) -> None:
        async with self.locked(session) as (_, queue):
            rest = without(queue, id)
            # Only the first was in doubt. The others stay held.
            held = "refused" if queue.held == UNSURE and id == queue.items[0].id else queue.held
            await self.save(session, queue.replace(items=rest, held=held if rest else None, obstacle=None))

    async def release(self, session: str) -> None:
        async with self.locked(session) as (record, queue):
            if not record.is_running or record.is_plain_shell():
                raise Conflict("Its agent has exited. Start it again first.", code="exited")
            if queue.held == UNSURE:
                async with self.submission(record, queue.items[0]) as submission:
                    await submission.withdraw()
            await self.save(session, Queue.from_now(record, queue.items) if queue.held else queue)

    async def save(self, session: str, queue: Queue) -> None:
        await self._table.save(session, QueueRow.of(queue))
        self._queues[session] = queue
        self._waiting_for_user.discard(session)
        self._publish(session)
        self._mark_session(session)

    @on(ProcessLaunched)
    def note_first_prompt(self, event: ProcessLaunched) -> None:
        """Store it before the process starts, on hold, so that a crash during the launch doesn't lose it."""
        record, prompt = event.session, event.launch.prompt_to_type
        if prompt and record.id not in self._first_prompts and record.id not in self._queues:
            item = self._first_prompts[record.id] = FollowUp(id=secrets.token_hex(6), **prompt._asdict())
            self._table.save_soon(record.id, QueueRow.of(Queue.from_now(record, (item,)).replace(held="restarted")))

    @on(SessionOpened)
    def queue_first_prompt(self, event: SessionOpened) -> None:
        """Make a follow-up of a first prompt that is not an argument. It is queued before any other can be."""
        record = event.session
        if item := self._first_prompts.pop(record.id, None):
            queue = self._queues[record.id] = Queue.from_now(record, (item,))
            self._table.save_soon(record.id, QueueRow.of(queue))
            self._publish(record.id)

    @on(SessionOpened)
    def mark_reopened_session(self, event: SessionOpened) -> None:
        if event.session.id in self._queues:
            self._mark_session(event.session.id)

    @on(SessionDeleted)
    def delete_queue(self, event: SessionDeleted) -> None:
        if self._queues.pop(event.session.id, None) or self._first_prompts.pop(event.session.id, None):
            self._table.delete_soon(event.session.id)

    def _publish(self, session: str) -> None:
        if record := self._sessions.find(session):
            self._events.publish(QueueChanged(record))
        self._broadcast.send(FollowUpsMessage(queue=self.view(session)))

    def _mark_session(self, session: str) -> None:
        if record := self._sessions.find(session):
            queue = self._queues[session]
            self._sessions.annotate(record, follow_ups_stuck=bool(queue.items and (queue.held or queue.obstacle)))

    def set_waiting_for_user(self, session: str, is_giving_way: bool) -> None:
        if is_giving_way != (session in self._waiting_for_user):
            self._waiting_for_user ^= {session}
            self._publish(session)


def find(queue: Queue, id: str) -> FollowUp:
    if item := next((each for each in queue.items if each.id == id), None):
        return item
    raise NotFound("That follow-up is no longer queued. It has been sent or dropped.")


def without(queue: Queue, id: str) -> tuple[FollowUp, ...]:
    gone = find(queue, id)
    return tuple(each for each in queue.items if each is not gone)
