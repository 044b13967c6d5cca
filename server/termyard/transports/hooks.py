"""Serves `POST /hooks/{id}`, where a session's programs report their status."""

from dataclasses import dataclass
from http import HTTPStatus

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from termyard.features.status.hooks import HookEvent, HookReceiver, Reply
from termyard.model.errors import Invalid, describe_errors
from termyard.sessions.store import SessionStore
from termyard.store.database import Database
from termyard.transports.auth import Access, ProtectedRoute, Transport
from termyard.transports.requests import json_object

MAX_HOOK_BYTES = 8 * 1024 * 1024
HEADER_PREFIX = "x-termyard-"


@dataclass(eq=False)
class Hooks(Transport):
    _sessions: SessionStore
    _receiver: HookReceiver
    _database: Database

    def routes(self) -> list[ProtectedRoute]:
        return [
            ProtectedRoute(Route("/hooks/{id}", self._receive, methods=["POST"]), Access.OWN_SESSION),
            ProtectedRoute(Route("/hooks/{id}/wait", self._await_answer, methods=["POST"]), Access.OWN_SESSION),
        ]

    async def _receive(self, request: Request) -> Response:
        session = self._sessions.get(request.path_params["id"]).id
        try:
            event = await _read_event(request)
        except ClientDisconnect:
            await self._receiver.catch_up(session)  # Our hook client gave up waiting, and has spooled it.
            raise
        reply = await self._receiver.receive_live(session, event)
        await self._database.flush()
        return _respond(reply)

    async def _await_answer(self, request: Request) -> Response:
        return _respond(await self._receiver.await_answer(request.path_params["id"], await _read_event(request)))


def _respond(reply: Reply) -> Response:
    return JSONResponse(reply.output, HTTPStatus.ACCEPTED if reply.is_pending else HTTPStatus.OK)


async def _read_event(request: Request) -> HookEvent:
    headers = request.headers.items()
    origin = {name.removeprefix(HEADER_PREFIX): value for name, value in headers if name.startswith(HEADER_PREFIX)}
    payload = await json_object(request, MAX_HOOK_BYTES)
    try:
        return HookEvent.model_validate({"event": request.query_params.get("event"), **origin, "payload": payload})
    except ValidationError as error:
        raise Invalid(f"An X-Termyard header is not valid: {describe_errors(error)}.") from None
