"""Keeps each alert until every receiver has it or it is out of date, and retries it with back-off."""

import asyncio
import logging
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from termyard.core.container import Service
from termyard.core.tabs import Broadcast
from termyard.core.tasks import cancel_and_wait, wait_until_set
from termyard.features.alerts.http_sender import PostResult
from termyard.features.alerts.incidents import Alert, AlertVersions
from termyard.features.alerts.preferences import Preferences
from termyard.features.alerts.push import Push, Subscriptions
from termyard.features.alerts.webhook import Webhook
from termyard.model.base import Output
from termyard.store.database import Database, Row

log = logging.getLogger(__name__)

# The name of the one receiver that is not a browser. A browser is named by its device's id.
WEBHOOK = "webhook"

# Giving up on a slow receiver would send it the alert twice, so only a test, which the user waits for, is brief.
POST_SECONDS, TEST_SECONDS = 30, 10
MAX_POSTS_AT_ONCE = 4
FIRST_RETRY_SECONDS, SLOWEST_RETRY_SECONDS = 1, 60
# A receiver that takes posts and never answers may be showing every one of them.
SLOWEST_REPEAT_SECONDS = 3600
# When the server stops, a post gets this long to be answered. Otherwise the next server repeats it.
STOP_SECONDS = 2


class DeliveryRow(Row):
    """Says that a receiver has yet to get a session's current alert."""

    receiver: str
    session: str
    tries: int = 0
    problem: str | None = None
    # The pause that the receiver last asked for, and the Unix time at which it did.
    retry_after: float = 0
    answered_at: float = 0

    @property
    def id(self) -> str:
        return f"{self.receiver} {self.session}"


class DeliveriesMessage(Output):
    """What `alert.settings` says about failed deliveries has changed."""

    type: Literal["alert_deliveries"] = "alert_deliveries"


@dataclass(eq=False)
class Delivery:
    row: DeliveryRow
    # It is None while the session's current incident has yet to be raised.
    alert: AlertVersions | None = None
    # The monotonic time of the next try. After a refusal it is None, until the user or the receiver changes something.
    due_at: float | None = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class Receiver:
    # The result of the last post, if that failed.
    failure: PostResult | None = None
    # The monotonic time before which it has asked to get no post.
    paused_until: float = 0
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_POSTS_AT_ONCE))


@dataclass(eq=False)
class Outbox(Service):
    """Holds at most one delivery for each session and receiver. Each has its own task, so none holds up another."""

    _database: Database
    _preferences: Preferences
    _subscriptions: Subscriptions
    _webhook: Webhook
    _push: Push
    _broadcast: Broadcast

    def __post_init__(self) -> None:
        self._table = self._database.table(DeliveryRow)
        self._deliveries: dict[str, Delivery] = {}
        self._receivers: dict[str, Receiver] = defaultdict(Receiver)
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_stopping = False

    async def start(self) -> None:
        for row in (await self._table.load()).values():
            # If the clock has been set back, the pause still lasts no longer than was asked for.
            left = row.retry_after - max(0, time.time() - row.answered_at)
            receiver = self._receivers[row.receiver]
            receiver.paused_until = max(receiver.paused_until, time.monotonic() + left)
            receiver.failure = PostResult(row.problem) if row.problem else receiver.failure
            self._begin(Delivery(row))

    async def stop(self) -> None:
        self._is_stopping = True
        for delivery in self._deliveries.values():
            delivery.changed.set()
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=STOP_SECONDS)
            await cancel_and_wait(late)

    @property
    def sessions(self) -> set[str]:
        return {delivery.row.session for delivery in self._deliveries.values()}

    @property
    def failed(self) -> list[Delivery]:
        return [delivery for delivery in self._deliveries.values() if delivery.row.problem]

    def problem_of(self, receiver: str) -> str | None:
        failure = self._receivers[receiver].failure if receiver in self._receivers else None
        return failure.detail if failure else None

    def add(self, session: str, alert: AlertVersions) -> None:
        """Send a session's alert to every receiver, in place of an earlier one that is still waiting."""
        self.drop_unwanted()
        for receiver in self._current_receivers():
            row = DeliveryRow(receiver=receiver, session=session)
            if earlier := self._deliveries.get(row.id):
                earlier.changed.set()
            self._begin(delivery := Delivery(row, alert))
            self._note_pause(delivery)
            self._table.save_soon(row.id, row)

    def update(self, session: str, alert: AlertVersions | None) -> None:
        """Give a session's deliveries their current wording. With None, they wait for the next."""
        for delivery in self._deliveries.values():
            if delivery.row.session == session and delivery.alert != alert:
                delivery.alert = alert
                delivery.changed.set()
                if delivery.row.problem:
                    self._broadcast.send(DeliveriesMessage())

    def drop(self, session: str, *, receiver: str | None = None, alert: str | None = None) -> None:
        """Drop a session's deliveries, or only those to one receiver or of one alert."""
        for delivery in list(self._deliveries.values()):
            is_that_alert = alert is None or (delivery.alert and delivery.alert.whole.id == alert)
            if delivery.row.session == session and receiver in (None, delivery.row.receiver) and is_that_alert:
                self._remove(delivery)

    def drop_unwanted(self) -> None:
        """Drop the deliveries whose receiver is gone, or whose kind of alert has been turned off."""
        current, kinds = self._current_receivers(), self._preferences.saved.kinds
        for delivery in list(self._deliveries.values()):
            if delivery.row.receiver not in current or (delivery.alert and delivery.alert.whole.kind not in kinds):
                self._remove(delivery)
        for gone in self._receivers.keys() - current:
            del self._receivers[gone]

    def retry(self, receiver: str | None = None) -> None:
        """Forget the failures of one receiver or of all, and try their deliveries now."""
        for name in [receiver] if receiver else self._receivers:
            self._receivers[name].paused_until = 0
            self._note_success(name)

    async def test(self, receiver: str, alert: Alert) -> PostResult | None:
        """Post an alert once, even if its receiver has asked for a pause. Return None if there is no receiver."""
        return await self._post(receiver, AlertVersions(alert, alert), TEST_SECONDS)

    def _current_receivers(self) -> list[str]:
        return [*([WEBHOOK] if self._preferences.saved.webhook else []), *self._subscriptions.current()]

    def _begin(self, delivery: Delivery) -> None:
        self._deliveries[delivery.row.id] = delivery
        self._tasks.add(task := asyncio.create_task(self._deliver(delivery)))
        task.add_done_callback(self._tasks.discard)

    def _is_wanted(self, delivery: Delivery) -> bool:
        return self._deliveries.get(delivery.row.id) is delivery

    def _remove(self, delivery: Delivery) -> None:
        row = delivery.row
        del self._deliveries[row.id]
        self._table.delete_soon(row.id)
        delivery.changed.set()
        if row.problem:
            receiver = self._receivers[row.receiver]
            is_last = all(each.row.receiver != row.receiver for each in self.failed)
            if is_last and receiver.failure and receiver.failure.may_pass:
                receiver.failure = None  # Nothing would ever tell us that it has passed.
            self._broadcast.send(DeliveriesMessage())

    async def _deliver(self, delivery: Delivery) -> None:
        # The alert is stored as raised before any receiver has it, so that a crash can't raise it again.
        await self._database.flush()
        while self._is_wanted(delivery) and not self._is_stopping:
            async with self._receivers[delivery.row.receiver].slots:
                delivery.changed.clear()
                if (seconds := self._seconds_until_due(delivery)) == 0 and delivery.alert:
                    await self._try(delivery, delivery.alert)
                    continue
            if self._is_wanted(delivery) and not self._is_stopping:
                await wait_until_set(delivery.changed, at_most=seconds)

    def _seconds_until_due(self, delivery: Delivery) -> float | None:
        if delivery.due_at is None or not delivery.alert or not self._is_wanted(delivery) or self._is_stopping:
            return None
        return max(0, max(delivery.due_at, self._receivers[delivery.row.receiver].paused_until) - time.monotonic())

    async def _try(self, delivery: Delivery, alert: AlertVersions) -> None:
        row = delivery.row
        address = self._address_of(row.receiver)
        result = await self._post(row.receiver, alert, POST_SECONDS)
        if not self._is_wanted(delivery):
            return
        if result is None or result.ok:
            self._remove(delivery)
        elif address == self._address_of(row.receiver):  # Otherwise the new address is tried at once.
            row.tries, row.problem = row.tries + 1, result.detail
            row.retry_after, row.answered_at = result.retry_after, time.time()
            delivery.due_at = time.monotonic() + back_off(row.tries, result) if result.may_pass else None
            self._table.save_soon(row.id, row)
            self._broadcast.send(DeliveriesMessage())

    def _address_of(self, receiver: str) -> object:
        return self._preferences.saved.webhook if receiver == WEBHOOK else self._subscriptions.current().get(receiver)

    async def _post(self, name: str, alert: AlertVersions, seconds: float) -> PostResult | None:
        address = self._address_of(name)
        posting = self._webhook.send(alert, seconds) if name == WEBHOOK else self._push.send(name, alert.whole, seconds)
        if (result := await posting) is None:
            return None
        receiver = self._receivers[name]
        if not result.ok and result.detail != self.problem_of(name):
            log.warning("An alert was not delivered. %s", result.detail)
        if address != self._address_of(name):  # The result says nothing about the new address.
            self.drop_unwanted()
            self._broadcast.send(DeliveriesMessage())
        elif not result.ok:
            receiver.failure = result
            receiver.paused_until = max(receiver.paused_until, time.monotonic() + result.retry_after)
            self._broadcast.send(DeliveriesMessage())
        elif receiver.failure:
            self._note_success(name)
        return result

    def _note_success(self, name: str) -> None:
        self._receivers[name].failure = None
        for delivery in self._deliveries.values():
            if delivery.row.receiver == name:
                delivery.due_at = 0
                delivery.changed.set()
        self._broadcast.send(DeliveriesMessage())

    def _note_pause(self, delivery: Delivery) -> None:
        """Give a new delivery its receiver's pause, so that the pause is shown and outlasts a restart."""
        row = delivery.row
        if (left := self._receivers[row.receiver].paused_until - time.monotonic()) > 0:
            row.problem = self.problem_of(row.receiver) or "It has asked for a pause."
            row.retry_after, row.answered_at = left, time.time()
            self._broadcast.send(DeliveriesMessage())


def back_off(tries: int, result: PostResult) -> float:
    """Return the seconds until the next try. They vary a little, so that deliveries that failed together spread out."""
    slowest = SLOWEST_REPEAT_SECONDS if result.is_in_doubt else SLOWEST_RETRY_SECONDS
    return min(FIRST_RETRY_SECONDS * 2.0 ** min(tries - 1, 20), slowest) * random.uniform(0.8, 1)
