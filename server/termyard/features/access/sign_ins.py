"""The browsers that are signed in, and the links that sign one in."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from termyard.core.container import Service
from termyard.features.access.token import AccessToken
from termyard.store.database import Database, Row

LINK_SECONDS = 3600
MAX_OPEN_LINKS = 100
SIGN_IN_LIFETIME = timedelta(days=365)
MAX_DEVICES = 500
MAX_SIGN_OUTS = 1000
# Each sighting that is noted costs a write.
SIGHTING_INTERVAL = timedelta(minutes=5)
MAX_USER_AGENT_LENGTH = 500


class SignIn(Row):
    signed_in_at: datetime
    name: str = ""
    address: str = ""
    seen_at: datetime | None = None
    # By the access token, so that a new one signs every browser out, however it was changed.
    seal: str = ""
    # Version 0.1.0 gave out cookies, which other ports of the host have received too. Such a sign-in opens nothing. It
    # stays listed and gets its pushes until its browser signs in again.
    is_by_cookie: bool = True
    # The sign-ins by cookie that this one took the place of.
    replaces: list[str] = []


class SignOut(Row):
    """Kept so that a browser that comes back later can be told to delete what it holds, which an expiry must not do."""

    signed_out_at: datetime


class SignIns(Service):
    """A device's id is a digest of its browser's secret, so that the database holds no secret."""

    def __init__(self, database: Database, token: AccessToken) -> None:
        self._database = database
        self._token = token
        self._table = database.table(SignIn)
        self._sign_out_table = database.table(SignOut)
        self._sign_outs: dict[str, SignOut] = {}
        self._link_expiries: dict[str, float] = {}
        self._devices_changed = asyncio.Condition()
        self.devices: dict[str, SignIn] = {}
        # A browser stores its secret under this name, since one origin can serve several Termyards. It is public.
        self.server_id = ""

    async def start(self) -> None:
        ((self.server_id,),) = await self._database.query("SELECT id FROM server")
        self.devices, self._sign_outs = await self._table.load(), await self._sign_out_table.load()
        for id, device in list(self.devices.items()):
            if device.seal != self._token.seal(id):
                self._revoke(id)
            elif not self.is_signed_in(id):
                self._drop(id)

    def issue_link_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._link_expiries[_digest(code)] = time.time() + LINK_SECONDS
        if len(self._link_expiries) > MAX_OPEN_LINKS:
            del self._link_expiries[next(iter(self._link_expiries))]
        return code

    def redeem_link_code(self, code: str) -> bool:
        return self._link_expiries.pop(_digest(code), 0) > time.time()

    async def sign_in(self, user_agent: str, address: str, cookies: Iterable[str]) -> str:
        """Returns the browser's new secret, which replaces a sign-in by one of its cookies.

        A full disk does not stand in the way, since it takes a shell to mend.
        """
        secret, now = secrets.token_urlsafe(32), datetime.now(UTC)
        id, seal = _digest(secret), self._token.seal(_digest(secret))
        name = await asyncio.to_thread(_name_of, user_agent[:MAX_USER_AGENT_LENGTH])
        if seal == self._token.seal(id):  # Otherwise it came with a token that has been rotated meanwhile.
            device = SignIn(signed_in_at=now, name=name, address=address, seen_at=now, seal=seal, is_by_cookie=False)
            for earlier in map(_digest, cookies):
                if earlier in self.devices and self.devices[earlier].is_by_cookie:
                    device.replaces.append(earlier)
                    self._drop(earlier)
            self.devices[id] = device
            self._table.save_soon(id, device)
        if len(self.devices) > MAX_DEVICES:
            await self.sign_out(next(iter(self.devices)))
        await self._database.flush()
        return secret

    async def sign_out(self, id: str) -> None:
        """It holds at once, and raises if it would not outlast a restart."""
        self._revoke(id)
        await self._tell_sockets()
        await self._table.delete(id)

    async def rotate_token(self, *, sparing: str | None) -> None:
        await self._token.rotate()
        self._link_expiries.clear()
        for id, device in list(self.devices.items()):
            if id == sparing:
                device.seal = self._token.seal(id)
                self._table.save_soon(id, device)
            else:
                self._revoke(id)
        await self._tell_sockets()

    async def until_signed_out(self, device: str | None) -> None:
        """A caller without a device came with the token, and is signed out by its rotation."""
        token = self._token.text
        async with self._devices_changed:
            await self._devices_changed.wait_for(
                lambda: device not in self.devices if device else token != self._token.text
            )

    def recognise(self, secret: str, address: str) -> str | None:
        if not self.is_signed_in(id := _digest(secret)) or self.devices[id].is_by_cookie:
            return None
        device, now = self.devices[id], datetime.now(UTC)
        if now - (device.seen_at or device.signed_in_at) > SIGHTING_INTERVAL:
            device.seen_at, device.address = now, address
            self._table.save_soon(id, device)
        return id

    def is_signed_in(self, id: str) -> bool:
        device = self.devices.get(id)
        return device is not None and datetime.now(UTC) - device.signed_in_at < SIGN_IN_LIFETIME

    def successor_of(self, id: str) -> str | None:
        successors = (each for each, device in self.devices.items() if id in device.replaces)
        return next(filter(self.is_signed_in, successors), None)

    def was_signed_out(self, secret: str) -> bool:
        """Whether the user ended that sign-in. It is false for one that has expired, or was never known."""
        return _digest(secret) in self._sign_outs

    def _revoke(self, id: str) -> None:
        self._drop(id)
        self._sign_outs[id] = SignOut(signed_out_at=datetime.now(UTC))
        self._sign_out_table.save_soon(id, self._sign_outs[id])
        if len(self._sign_outs) > MAX_SIGN_OUTS:
            del self._sign_outs[oldest := next(iter(self._sign_outs))]
            self._sign_out_table.delete_soon(oldest)

    def _drop(self, id: str) -> None:
        self.devices.pop(id, None)
        self._table.delete_soon(id)

    async def _tell_sockets(self) -> None:
        async with self._devices_changed:
            self._devices_changed.notify_all()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _name_of(user_agent: str) -> str:
    import ua_parser  # Its patterns take a while to load, and are seldom needed.

    parts = (ua_parser.parse_user_agent(user_agent), ua_parser.parse_os(user_agent))
    return " on ".join(part.family for part in parts if part) or "Unknown browser"
