"""Signing in and out. The access token is the one lasting secret; links and cookies stand in for it."""

import asyncio
import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from termyard import __version__
from termyard.features.core.address import Address
from termyard.features.core.module import Caller, Module
from termyard.features.core.services import Service
from termyard.model.base import Output
from termyard.store.database import Database
from termyard.store.table import Table

LINK_SECONDS = 3600
MAX_OPEN_LINKS = 100
SIGN_IN_LIFETIME = timedelta(days=365)
MAX_DEVICES = 500

module = Module("access")


@dataclass(frozen=True)
class Secrets:
    access_token: str
    local_key: str  # What commands on this machine use, since a token from the environment is stored nowhere.


class Device(BaseModel):
    signed_in_at: datetime


class SignIns(Service):
    def __init__(self, database: Database, keys: Secrets) -> None:
        self._keys = keys
        self._table = Table(database, "devices", Device)
        self._devices: dict[str, Device] = {}
        self._link_expiries: dict[str, float] = {}
        self._sign_outs = asyncio.Condition()

    async def start(self) -> None:
        self._devices = await self._table.load()

    def is_access_token(self, text: str) -> bool:
        known = (self._keys.access_token, self._keys.local_key)
        return any(hmac.compare_digest(text.encode(errors="replace"), key.encode()) for key in known)

    def issue_link_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._link_expiries[self._digest(code)] = time.time() + LINK_SECONDS
        if len(self._link_expiries) > MAX_OPEN_LINKS:
            del self._link_expiries[next(iter(self._link_expiries))]
        return code

    def redeem_link_code(self, code: str) -> bool:
        return self._link_expiries.pop(self._digest(code), 0) > time.time()

    async def sign_in(self) -> str:
        """Returns the new browser's cookie."""
        cookie = secrets.token_urlsafe(32)
        id, device = self._digest(cookie), Device(signed_in_at=datetime.now(UTC))
        await self._table.save(id, device)
        self._devices[id] = device
        if len(self._devices) > MAX_DEVICES:
            await self.sign_out(next(iter(self._devices)))
        return cookie

    async def sign_out(self, id: str) -> None:
        self._devices.pop(id, None)
        async with self._sign_outs:
            self._sign_outs.notify_all()
        await self._table.delete(id)

    async def until_signed_out(self, device: str | None) -> None:
        """A caller who came with a token, and so has no device, waits for ever."""
        async with self._sign_outs:
            await self._sign_outs.wait_for(lambda: device is not None and device not in self._devices)

    def device_of(self, cookie: str) -> str | None:
        id = self._digest(cookie)
        device = self._devices.get(id)
        return id if device and datetime.now(UTC) - device.signed_in_at < SIGN_IN_LIFETIME else None

    def _digest(self, secret: str) -> str:
        """Keyed by the access token, so that a new token signs every browser out, and the database holds no cookie."""
        return hmac.new(self._keys.access_token.encode(), secret.encode(errors="replace"), hashlib.sha256).hexdigest()


class Identity(Output):
    session: str | None
    """The session whose token made the call, or null for the user."""
    version: str


class SignInLink(Output):
    url: str


@module.operation("self.get", route="GET /api/self", for_agents=True)
async def get_self(caller: Caller) -> Identity:
    """Say who is calling, and which version answers."""
    return Identity(session=caller.session, version=__version__)


@module.operation("access.link", route="POST /api/sign-in-links", status=201)
async def create_link(sign_ins: SignIns, address: Address) -> SignInLink:
    """Make a link that signs one browser in, once, within an hour."""
    return SignInLink(url=f"{address.preferred_url}/login?code={sign_ins.issue_link_code()}")


@module.operation("access.sign_out", route="POST /api/sign-out")
async def sign_out(sign_ins: SignIns, caller: Caller) -> None:
    """Sign the calling browser out, and close its sockets."""
    if caller.device:
        await sign_ins.sign_out(caller.device)
