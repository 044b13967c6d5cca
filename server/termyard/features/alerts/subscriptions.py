"""Where each signed-in browser takes its pushes."""

from pydantic import Field

from termyard.features.access.sign_ins import SignIns
from termyard.store.database import Database, Row

MAX_SUBSCRIPTIONS = 20


class Subscription(Row):
    endpoint: str = Field(repr=False)
    p256dh: str
    auth: str = Field(repr=False)


class Entry(Row):
    subscription: Subscription


class Subscriptions:
    def __init__(self, database: Database, sign_ins: SignIns) -> None:
        self._table = database.table(Entry)
        self._database = database
        self._sign_ins = sign_ins

    async def current(self) -> dict[str, Subscription]:
        """By device, oldest first. Those of browsers that are no longer signed in are dropped on the way."""
        entries = await self._table.load()
        for id in list(entries):
            if not self._sign_ins.is_signed_in(id):
                entry = entries.pop(id)
                # An iPhone's app has a copy of Safari's cookie, and must not lose its pushes when Safari signs in.
                if (successor := self._sign_ins.successor_of(id)) and successor not in entries:
                    entries[successor] = entry
                    self._table.save_soon(successor, entry)
                self._table.delete_soon(id)
        await self._database.flush()
        return {id: entry.subscription for id, entry in entries.items()}

    async def add(self, device: str, subscription: Subscription) -> None:
        """Pages subscribe again each time they connect, so the one that makes room is the longest unused."""
        await self.remove(device)
        await self.forget(subscription.endpoint)  # A browser that has signed in again is a new device.
        await self._table.save(device, Entry(subscription=subscription))
        for oldest in list(await self.current())[:-MAX_SUBSCRIPTIONS]:
            await self.remove(oldest)

    async def remove(self, device: str) -> None:
        await self.current()  # It may have one to take over.
        await self._table.delete(device)

    async def forget(self, endpoint: str) -> None:
        for device, subscription in (await self.current()).items():
            if subscription.endpoint == endpoint:
                await self.remove(device)
