"""Sends alerts by Web Push, which reaches a browser with no tab open, and stores each browser's subscription."""

import asyncio
import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from termyard.core.address import Address, Site
from termyard.core.container import Service
from termyard.features.access.sign_ins import SignIns
from termyard.features.alerts.http_sender import HttpSender, PostResult, origin_of
from termyard.features.alerts.incidents import Alert
from termyard.model.errors import Problem
from termyard.store.database import Database, Row
from termyard.store.folder import DataFolder

if TYPE_CHECKING:
    from termyard.features.alerts.push_crypto import WebPushCrypto

MAX_SUBSCRIPTIONS = 20

# A push service keeps an alert this long for a device that is offline.
TTL_SECONDS = 3600
GONE = (404, 410)
# A signature must name a contact, as an https: or a mailto: address.
NO_CONTACT = "mailto:termyard@example.com"
# Apple refuses a signature whose contact is `localhost`, so only a name with a domain is given.
DOMAIN_NAME = re.compile(r".+\.(?!local(host)?$)[a-z][a-z0-9-]*")


class Subscription(Row):
    endpoint: str = Field(repr=False)
    p256dh: str
    auth: str = Field(repr=False)


class SubscriptionRow(Row):
    access_fields = ("subscription.endpoint",)

    subscription: Subscription


class Subscriptions(Service):
    def __init__(self, database: Database, sign_ins: SignIns) -> None:
        self._table = database.table(SubscriptionRow)
        self._database = database
        self._sign_ins = sign_ins
        self._by_device: dict[str, Subscription] = {}

    async def start(self) -> None:
        self._by_device = {device: row.subscription for device, row in (await self._table.load()).items()}

    def current(self) -> dict[str, Subscription]:
        """Return the subscriptions by device, oldest first. Delete those of browsers that are signed out."""
        for device, subscription in list(self._by_device.items()):
            if not self._sign_ins.is_signed_in(device):
                # An iPhone's app has a copy of Safari's cookie, and must not lose its pushes when Safari signs in.
                if (successor := self._sign_ins.successor_of(device)) and successor not in self._by_device:
                    self._by_device[successor] = subscription
                    self._table.save_soon(successor, SubscriptionRow(subscription=subscription))
                self._drop(device)
        return dict(self._by_device)

    async def add(self, device: str, subscription: Subscription) -> None:
        """Add a subscription, and drop the least recently used if needed. Pages subscribe again at each connect."""
        self.current()
        row = SubscriptionRow(subscription=subscription)
        await self._database.commit(self._table.deleting(device), self._table.saving(device, row))
        self._by_device.pop(device, None)
        self.forget(subscription.endpoint)  # A browser that has signed in again is a new device.
        self._by_device[device] = subscription
        for oldest in list(self._by_device)[:-MAX_SUBSCRIPTIONS]:
            self._drop(oldest)

    async def remove(self, device: str) -> None:
        self.current()  # The device may first have to inherit a subscription.
        await self._table.delete(device)
        self._by_device.pop(device, None)

    def forget(self, endpoint: str) -> None:
        for device, subscription in self.current().items():
            if subscription.endpoint == endpoint:
                self._drop(device)

    def _drop(self, device: str) -> None:
        del self._by_device[device]
        self._table.delete_soon(device)


class Push(Service):
    def __init__(self, subscriptions: Subscriptions, folder: DataFolder, address: Address) -> None:
        self._subscriptions = subscriptions
        self._key_file = folder.path / "push-key.pem"
        self._contact = _contact_at(address.advertised[0])
        self._sender = HttpSender("The push service")
        self._crypto: WebPushCrypto | None = None
        self._loading = asyncio.Lock()

    async def stop(self) -> None:
        await self._sender.close()

    async def public_key(self) -> str:
        return (await self._load_crypto()).public_key

    async def subscribe(self, device: str, subscription: Subscription) -> None:
        await self._encrypt(subscription, b"{}")  # This refuses now what would otherwise fail at the first alert.
        await self._subscriptions.add(device, subscription)

    async def send(self, device: str, alert: Alert, seconds: float) -> PostResult | None:
        """Push an alert once. Return None if the device has no subscription."""
        if not (subscription := self._subscriptions.current().get(device)):
            return None
        try:
            authorization, body = await self._encrypt(subscription, alert.model_dump_json().encode())
        except Problem as problem:
            return PostResult(str(problem))
        headers = {
            "Authorization": authorization,
            "Content-Encoding": "aes128gcm",
            "Content-Type": "application/octet-stream",
            "TTL": str(TTL_SECONDS),
            "Urgency": "high",  # Anything less waits until a dozing phone wakes.
            # A session's next alert replaces one that is still waiting for the device.
            "Topic": hashlib.sha256((alert.session or alert.id).encode()).hexdigest()[:32],
        }
        result = await self._sender.post(subscription.endpoint, headers, body, seconds)
        if result.status in GONE:
            self._subscriptions.forget(subscription.endpoint)
            return PostResult(f"{result.detail} The subscription has ended: turn push on again.", result.status)
        return result

    async def _encrypt(self, to: Subscription, message: bytes) -> tuple[str, bytes]:
        crypto = await self._load_crypto()
        authorization = await asyncio.to_thread(crypto.authorization, origin_of(to.endpoint), self._contact)
        return authorization, await asyncio.to_thread(crypto.encrypt, message, to.p256dh, to.auth)

    async def _load_crypto(self) -> "WebPushCrypto":
        async with self._loading:
            self._crypto = self._crypto or await asyncio.to_thread(_open_crypto, self._key_file)
            return self._crypto


def _contact_at(site: Site) -> str:
    return f"https://{site.name}" if site.scheme == "https" and DOMAIN_NAME.fullmatch(site.name) else NO_CONTACT


def _open_crypto(key_file: Path) -> "WebPushCrypto":
    from termyard.features.alerts.push_crypto import WebPushCrypto

    return WebPushCrypto(key_file)
