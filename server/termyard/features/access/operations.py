"""Operations that sign browsers in and out, and rotate the access token."""

import asyncio
from datetime import datetime

import segno

from termyard.core.address import Address
from termyard.core.module import Module
from termyard.core.permissions import Caller
from termyard.core.product import Product
from termyard.core.routing import THIS_MACHINE
from termyard.features.access.sign_ins import OpenSockets, SignIn, SignIns, SignOut
from termyard.features.access.token import AccessToken
from termyard.model.base import IdRequest, Output
from termyard.model.errors import Conflict, NotFound

# A device's id is a digest. This much of it is shown, so that it can be typed.
DEVICE_ID_LENGTH = 12

module = Module(tables={"devices": SignIn, "sign_outs": SignOut})


class SignInLink(Output):
    url: str
    """The link, at an address that another device can reach if there is one."""
    other_urls: list[str]
    """The same link at the server's other addresses."""
    is_local: bool
    """Only this machine, or the other end of a tunnel, can open it."""
    qr_code: str
    """A QR code of `url`, as an SVG in a data: URL."""


class Device(Output):
    id: str
    name: str
    address: str
    signed_in_at: datetime
    seen_at: datetime
    is_connected: bool
    is_caller: bool
    must_sign_in: bool
    """It signed in with version 0.1.0. It gets its pushes, and can do nothing until it signs in again."""


class Devices(Output):
    devices: list[Device]
    can_rotate_token: bool
    """False while the token comes from TERMYARD_TOKEN."""


class NewToken(Output):
    token: str


@module.operation("access.link", route="POST /api/sign-in-links", for_agents=False, machine=THIS_MACHINE, status=201)
async def create_link(product: Product, sign_ins: SignIns, address: Address) -> SignInLink:
    """Make a link that signs one browser in, once, within an hour."""
    if "page" not in product.transports:
        raise Conflict("This server has no page to sign in to: it is headless, or that transport is switched off.")
    code = sign_ins.issue_link_code()
    url, *others = (f"{site.url}/login?code={code}" for site in address.advertised)
    qr_code = await asyncio.to_thread(lambda: segno.make(url, error="L").svg_data_uri(light="#fff", omitsize=True))
    return SignInLink(url=url, other_urls=others, is_local=address.advertised[0].is_loopback, qr_code=qr_code)


@module.operation("access.check", route="POST /api/access/check", for_agents=False, machine=THIS_MACHINE)
async def check_access(sockets: OpenSockets) -> None:
    """Return the error that a WebSocket from this client would get. A browser hides that error from the page."""
    sockets.check_limit()


@module.operation("access.sign_out", route="POST /api/sign-out", for_agents=False, machine=THIS_MACHINE)
async def sign_out(sign_ins: SignIns, caller: Caller) -> None:
    """Sign the calling browser out, and close its sockets."""
    if caller.device:
        await sign_ins.sign_out(caller.device)


@module.operation("access.rotate_token", route="POST /api/access/rotate-token", for_agents=False, machine=THIS_MACHINE)
async def rotate_token(sign_ins: SignIns, token: AccessToken, caller: Caller) -> NewToken:
    """Replace the access token. This cancels unused links, and signs out every browser but the caller."""
    await sign_ins.rotate_token(keep=caller.device)
    return NewToken(token=token.text)


@module.operation("device.list", route="GET /api/devices", for_agents=False, machine=THIS_MACHINE)
async def list_devices(sign_ins: SignIns, sockets: OpenSockets, token: AccessToken, caller: Caller) -> Devices:
    """List the browsers that are signed in, oldest first."""
    devices = [
        Device(
            id=id[:DEVICE_ID_LENGTH],
            name=each.name,
            address=each.address,
            signed_in_at=each.signed_in_at,
            seen_at=each.seen_at or each.signed_in_at,
            is_connected=sockets.has(id),
            is_caller=id == caller.device,
            must_sign_in=each.is_by_cookie,
        )
        for id, each in sign_ins.devices.items()
        if sign_ins.is_signed_in(id)
    ]
    return Devices(devices=devices, can_rotate_token=token.is_stored)


@module.operation("device.revoke", route="DELETE /api/devices/{id}", for_agents=False, machine=THIS_MACHINE)
async def revoke_device(sign_ins: SignIns, request: IdRequest) -> None:
    """Sign a browser out, close its sockets and stop its push notifications."""
    if not (device := next((id for id in sign_ins.devices if id[:DEVICE_ID_LENGTH] == request.id.lower()), None)):
        raise NotFound(f"There is no signed-in device {request.id!r}. `termyard devices` lists them.")
    await sign_ins.sign_out(device)
