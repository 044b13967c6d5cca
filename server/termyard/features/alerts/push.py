"""An alert as a Web Push message, which reaches a browser that has no tab open."""

import asyncio
import hashlib
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING

from termyard.core.address import Address, Site
from termyard.core.container import Service
from termyard.features.alerts.alert import Alert
from termyard.features.alerts.courier import Courier, Outcome, origin_of
from termyard.features.alerts.subscriptions import Subscription, Subscriptions
from termyard.store.folder import DataFolder

if TYPE_CHECKING:
    from termyard.features.alerts.sealing import Sealer

log = logging.getLogger(__name__)

# How long a push service keeps an alert for a device that is out of reach.
KEEP_SECONDS = 3600
GONE = (404, 410)
# A signature must name a contact, as an https: or a mailto: address.
NO_CONTACT = "mailto:termyard@example.com"
# Apple refuses a signature whose contact is `localhost`, so only a name with a domain is given.
DOMAIN_NAME = re.compile(r".+\.(?!local(host)?$)[a-z][a-z0-9-]*")


class Push(Service):
    def __init__(self, subscriptions: Subscriptions, folder: DataFolder, address: Address) -> None:
        self._subscriptions = subscriptions
        self._key_file = folder.path / "push-key.pem"
        self._contact = _contact_at(address.advertised[0])
        self._courier = Courier("The push service")
        self._sealer: Sealer | None = None
        self._loading = asyncio.Lock()

    async def stop(self) -> None:
        await self._courier.close()

    async def public_key(self) -> str:
        return (await self._load_sealer()).public_key

    async def subscribe(self, device: str, subscription: Subscription) -> None:
        await self._seal(subscription, b"{}")  # Refuses now what would fail at the first alert.
        await self._subscriptions.add(device, subscription)

    async def send(self, alert: Alert, only_to: str | None = None) -> list[Outcome]:
        current = await self._subscriptions.current()
        chosen = (each for device, each in current.items() if only_to in (None, device))
        return await asyncio.gather(*(self._send_to(each, alert) for each in chosen))

    async def _send_to(self, subscription: Subscription, alert: Alert) -> Outcome:
        authorization, body = await self._seal(subscription, alert.model_dump_json().encode())
        headers = {
            "Authorization": authorization,
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(KEEP_SECONDS),
            "Urgency": "high",  # Anything less waits until a dozing phone wakes.
            # An alert that is still waiting for the device gives way to its session's next.
            "Topic": hashlib.sha256((alert.session or alert.id).encode()).hexdigest()[:32],
        }
        outcome = await self._courier.post(subscription.endpoint, headers, body)
        if outcome.status in GONE:
            await self._subscriptions.forget(subscription.endpoint)
            return Outcome(f"{outcome.detail} The subscription has ended: turn push on again.", outcome.status)
        if not outcome.ok:
            log.warning("An alert was not delivered. %s", outcome.detail)
        return outcome

    async def _seal(self, to: Subscription, message: bytes) -> tuple[str, bytes]:
        sealer = await self._load_sealer()
        authorization = await asyncio.to_thread(sealer.authorization, origin_of(to.endpoint), self._contact)
        return authorization, await asyncio.to_thread(sealer.encrypt, message, to.p256dh, to.auth)

    async def _load_sealer(self) -> "Sealer":
        async with self._loading:
            self._sealer = self._sealer or await asyncio.to_thread(_open_sealer, self._key_file)
            return self._sealer


def _contact_at(site: Site) -> str:
    return f"https://{site.name}" if site.scheme == "https" and DOMAIN_NAME.fullmatch(site.name) else NO_CONTACT


def _open_sealer(key_file: Path) -> "Sealer":
    from termyard.features.alerts.sealing import Sealer

    return Sealer(key_file)
