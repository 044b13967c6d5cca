"""Hands an alert to every channel."""

import asyncio
import logging
from collections.abc import Awaitable

from termyard.core.container import Service
from termyard.core.tabs import Broadcast
from termyard.core.tasks import cancel_and_wait
from termyard.features.alerts.alert import Alert, AlertMessage
from termyard.features.alerts.push import Push
from termyard.features.alerts.webhook import Webhook
from termyard.model.errors import Problem

log = logging.getLogger(__name__)

# An alert is never sent twice, so one that is on its way gets this long before the server stops.
PARTING_SECONDS = 2


class Dispatch(Service):
    def __init__(self, broadcast: Broadcast, webhook: Webhook, push: Push) -> None:
        self._broadcast = broadcast
        self._webhook = webhook
        self._push = push
        self._under_way: set[asyncio.Task[None]] = set()

    async def stop(self) -> None:
        if self._under_way:
            _, late = await asyncio.wait(self._under_way, timeout=PARTING_SECONDS)
            await cancel_and_wait(late)

    def send(self, alert: Alert, without_text: Alert) -> None:
        self._broadcast.send(AlertMessage(alert=alert))
        for sending in (self._webhook.send(alert, without_text), self._push.send(alert)):
            task = asyncio.create_task(_deliver(sending))
            self._under_way.add(task)
            task.add_done_callback(self._under_way.discard)


async def _deliver(sending: Awaitable[object]) -> None:
    try:
        await sending
    except Problem as problem:
        log.warning("An alert was not delivered. %s", problem)
