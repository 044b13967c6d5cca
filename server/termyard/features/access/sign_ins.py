"""Keeps track of signed-in browsers and their open sockets, and issues the links that sign a browser in."""

import asyncio
import hashlib
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from termyard.core.container import Service
from termyard.features.access.token import AccessToken
from termyard.model import clock
from termyard.model.errors import Conflict
from termyard.store.database import Database, Row

LINK_SECONDS = 3600
MAX_OPEN_LINKS = 100
SIGN_IN_LIFETIME = timedelta(days=365)
MAX_DEVICES = 500
MAX_SIGN_OUTS = 1000
# Each update of `seen_at` costs a write.
SEEN_INTERVAL = timedelta(minutes=5)
MAX_USER_AGENT_LENGTH = 500

MAX_SOCKETS = 256


class SignIn(Row):
    access_fields = ()

    signed_in_at: datetime
    name: str = ""
    address: str = ""
    seen_at: datetime | None = None
    # A signature by the access token, so that any change of the token signs every browser out.
    seal: str = ""
    # Version 0.1.0 gave out cookies, which other ports of the host received too. Such a sign-in grants no access. It
    # stays listed and gets its pushes until its browser signs in again.
    is_by_cookie: bool = True
    # The cookie sign-ins that this one has replaced.
    replaces: list[str] = []


class SignOut(Row):
    """Lets a browser that returns later be told to delete its local data. An expired sign-in must not cause that."""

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
        ((self.server_id,),) = await self._database.query("SELECT coalesce(max(id), '') FROM server")
        self.devices, self._sign_outs = await self._table.load(), await self._sign_out_table.load()
        for id, device in list(self.devices.items()):
            if device.seal != self._token.seal(id):
                self._revoke(id)
            elif not self.is_signed_in(id):
                self._drop(id)

    def issue_link_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._link_expiries[_digest(code)] = clock.now().timestamp() + LINK_SECONDS
        if len(self._link_expiries) > MAX_OPEN_LINKS:
            del self._link_expiries[next(iter(self._link_expiries))]
        return code

    def redeem_link_code(self, code: str) -> bool:
        return self._link_expiries.pop(_digest(code), 0) > clock.now().timestamp()

    async def sign_in(self, user_agent: str, address: str, cookies: Iterable[str]) -> str:
        """Sign a browser in, replacing any sign-in by one of its cookies. Return its new secret.

        This works even if the disk is full, because the user needs a shell to fix that.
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
        """Revoke a sign-in now. Raise if saving that fails."""
        self._revoke(id)
        await self._notify_sockets()
        await self._table.delete(id)

    async def rotate_token(self, *, keep: str | None) -> None:
        await self._token.rotate()
        self._link_expiries.clear()
        for id, device in list(self.devices.items()):
            if id == keep:
                device.seal = self._token.seal(id)
                self._table.save_soon(id, device)
            else:
                self._revoke(id)
        await self._notify_sockets()

    async def until_signed_out(self, device: str | None) -> None:
        """Wait for a device to be signed out. A caller that used the token is signed out when that is rotated."""
        token = self._token.text
        async with self._devices_changed:
            await self._devices_changed.wait_for(
                lambda: device not in self.devices if device else token != self._token.text
            )

    def recognise(self, secret: str, address: str) -> str | None:
        if not self.is_signed_in(id := _digest(secret)) or self.devices[id].is_by_cookie:
            return None
        device, now = self.devices[id], datetime.now(UTC)
        if abs(now - (device.seen_at or device.signed_in_at)) > SEEN_INTERVAL:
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

    async def _notify_sockets(self) -> None:
        async with self._devices_changed:
            self._devices_changed.notify_all()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _name_of(user_agent: str) -> str:
    import ua_parser  # Its patterns take a while to load, and are seldom needed.

    parts = (ua_parser.parse_user_agent(user_agent), ua_parser.parse_os(user_agent))
    return " on ".join(part.family for part in parts if part) or "Unknown browser"


class OpenSockets:
    def __init__(self) -> None:
        self._sockets: Counter[str | None] = Counter()

    def has(self, device: str) -> bool:
        return device in self._sockets

    def check_limit(self) -> None:
        if self._sockets.total() >= MAX_SOCKETS:
            raise Conflict(f"{MAX_SOCKETS} tabs are connected, which is the limit. Close one first.")

    @contextmanager
    def counting(self, device: str | None) -> Iterator[None]:
        self.check_limit()
        self._sockets[device] += 1
        try:
            yield
        finally:
            self._sockets -= Counter([device])
