"""`POST /hooks/{id}`, by which a session's programs report."""

from collections.abc import Sequence

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from termyard.features.core.module import Operation
from termyard.features.core.services import Services
from termyard.features.sessions.hooks import HookEvent, HookReceiver
from termyard.features.sessions.roster import Roster
from termyard.model.errors import Invalid, describe
from termyard.transports.bodies import json_object
from termyard.transports.gate import Access, Entrance

MAX_HOOK_BYTES = 8 * 1024 * 1024
HEADER_PREFIX = "x-termyard-"


def hook_transport(services: Services, _: Sequence[Operation]) -> list[Entrance]:
    roster, receiver = services.get(Roster), services.get(HookReceiver)

    async def receive_hook(request: Request) -> Response:
        session = roster.get(request.path_params["id"]).id
        try:
            event = await _read_event(request)
        except ClientDisconnect:
            event = None  # Our hook client gave up waiting, and has spooled it.
        await receiver.catch_up(session)
        if event:
            receiver.receive(session, event)
        return JSONResponse({})  # To an agent that posts here itself, this means "no opinion".

    return [Entrance(Route("/hooks/{id}", receive_hook, methods=["POST"]), Access.OWN_SESSION)]


async def _read_event(request: Request) -> HookEvent:
    headers = request.headers.items()
    origin = {name.removeprefix(HEADER_PREFIX): value for name, value in headers if name.startswith(HEADER_PREFIX)}
    payload = await json_object(request, MAX_HOOK_BYTES)
    try:
        return HookEvent.model_validate({"event": request.query_params.get("event"), **origin, "payload": payload})
    except ValidationError as error:
        raise Invalid(f"An X-Termyard header is not valid: {describe(error)}.") from None
