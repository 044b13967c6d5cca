"""Calls an operation on another machine's server, through its forwarded socket."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from termyard.core.module import Call, RawBody
from termyard.features.input.outcomes import UNSURE
from termyard.features.machines.mirror import to_hub_ids, to_machine_ids
from termyard.model.errors import Problem, Unavailable
from termyard.model.machines import LOCAL
from termyard.model.tools import CALL_SECONDS

MAX_REPLY_BYTES = 64 * 2**20
# The server closes an idle connection after five seconds, and a call on its way there would be lost.
LIMITS = httpx.Limits(max_connections=100, keepalive_expiry=2)


def open_client(socket: Path, token: str) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        # There is no TLS, so no certificates to load.
        transport=httpx.AsyncHTTPTransport(uds=str(socket), verify=False, limits=LIMITS),
        base_url="http://localhost",
        headers={"Authorization": f"Bearer {token}"},
        timeout=CALL_SECONDS,
        trust_env=False,
    )


async def call_machine(client: httpx.AsyncClient, machine: str, call: Call) -> BaseModel | None:
    try:
        async with aclosing(await client.send(_request(client, machine, call), stream=True)) as response:
            content = await RawBody(response.aiter_bytes(), 0).read(MAX_REPLY_BYTES)
    except httpx.TransportError:
        if call.operation.is_read_only:
            raise Unavailable(f"The connection to {machine} was lost.", code="machine_offline") from None
        message = f"The connection to {machine} was lost, so this may or may not be done."
        raise Unavailable(message, code=UNSURE) from None
    try:
        if not response.is_success:
            raise _problem_in(content, response.status_code, machine)
        output = call.operation.output
        return to_hub_ids(output.model_validate_json(content or b"{}", extra="ignore"), machine) if output else None
    except (ValueError, KeyError):
        message = f"The reply of {machine} cannot be read. Give both machines the same version of Termyard."
        raise Unavailable(message, code="machine_fault") from None


def _request(client: httpx.AsyncClient, machine: str, call: Call) -> httpx.Request:
    operation, fields = call.operation, to_machine_ids(call.fields, machine)
    in_path = {name: quote(str(fields.pop(name)), safe="") for name in list(fields) if f"{{{name}}}" in operation.path}
    in_query = {} if operation.takes_json else {name: value for name, value in fields.items() if value is not None}
    content: str | AsyncIterator[bytes] | None = None
    if operation.takes_json:
        content = json.dumps(fields, ensure_ascii=False)
    elif operation.takes_file and call.body:
        content = call.body.stream(operation.max_bytes)
    return client.build_request(
        operation.method,
        operation.path.format_map(in_path),
        params=in_query | {"machine": LOCAL},  # It may be a hub itself.
        content=content,
        headers={"X-Termyard-Tab": quote(f"hub {call.caller.tab or ''}")},
    )


def _problem_in(content: bytes, status: int, machine: str) -> Problem:
    if status == HTTPStatus.UNAUTHORIZED:  # Passing this on would sign the user out of the hub.
        return Unavailable(f"The server of {machine} has just restarted. Try again.", code="machine_offline")
    error = json.loads(content)["error"]
    problem = Problem(error["message"], code=error["code"])
    problem.status = status
    return problem
