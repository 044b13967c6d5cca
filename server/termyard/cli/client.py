"""An API client that calls the running server over its Unix socket."""

import asyncio
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from termyard.cli.settings import load_data_dir
from termyard.model.base import Json
from termyard.model.errors import Invalid, NotFound, Problem, Unavailable
from termyard.model.tools import CALL_SECONDS
from termyard.store.folder import DataFolder

# An agent keeps working while the server restarts, so its calls are retried.
RESTART_SECONDS, RETRY_SECONDS = 15, 0.25


class Credentials(BaseModel):
    socket: str
    token: str


class Endpoint(NamedTuple):
    method: str
    path: str
    description: Json


class Client:
    def __init__(self, credentials: Credentials, *, is_session: bool) -> None:
        self._credentials = credentials
        self.is_session = is_session

    @classmethod
    def find(cls, *, data_dir: Path | None, config: Path | None, session_file: Path | None = None) -> Self:
        """Act as the session whose terminal this is, or as the user if a data folder or config is given."""
        if path := session_file or (None if data_dir or config else os.environ.get("TERMYARD_SESSION_FILE")):
            return cls.as_session(Path(path).expanduser())
        return cls.as_user(load_data_dir(data_dir=data_dir, config=config))

    @classmethod
    def as_user(cls, data_dir: Path) -> Self:
        folder = DataFolder(data_dir)
        if not folder.is_listening():
            folder.require_local()
        server = folder.require_server()
        return cls(Credentials(socket=str(folder.socket), token=server.key), is_session=False)

    @classmethod
    def as_session(cls, session_file: Path) -> Self:
        try:
            return cls(Credentials.model_validate_json(session_file.read_bytes()), is_session=True)
        except OSError as error:
            raise NotFound(f"The session file {session_file} cannot be read: {error.strerror}.") from None
        except ValidationError:
            raise Invalid(f"{session_file} is not a session file.") from None

    async def fetch_listing(self, transport: str, path: str) -> Json:
        """Fetch a list of operations from the server, which may have plug-ins or another version."""
        try:
            return await self.send("GET", path, is_read_only=True)
        except Problem as problem:
            if problem.code in ("not_found", "forbidden"):
                raise Unavailable(f"The server's config switches [transports.{transport}] off.") from None
            raise

    async def openapi(self) -> Json:
        return await self.fetch_listing("http", "/api/openapi.json")

    async def call(self, operation: str, input: Json) -> Json:
        method, path, description = find_endpoint(await self.openapi(), operation)
        rest = dict(input)
        query: Json = {}
        for parameter in description["parameters"]:
            name, value = parameter["name"], rest.pop(parameter["name"], None)
            if parameter["in"] == "query":
                query |= {} if value is None else {name: value}
            elif not value or "/" in str(value):
                raise Invalid(f"{operation} needs a valid {name!r} in its input.")
            else:
                path = path.replace(f"{{{name}}}", quote(str(value), safe=""))
        if "application/octet-stream" in description.get("requestBody", {}).get("content", {}):
            raise Invalid(f"{operation} takes a file, so it can only be called over HTTP: {method} {path}.")
        is_read_only = description["x-read-only"]
        if method in ("GET", "DELETE"):
            return await self.send(method, path, is_read_only=is_read_only, params=query | rest)
        return await self.send(method, path, is_read_only=is_read_only, params=query, content=json.dumps(rest))

    async def send(self, method: str, path: str, *, is_read_only: bool, **options: Any) -> Json:
        """Send a request. A session's is retried, unless it may have changed something."""
        deadline = time.monotonic() + RESTART_SECONDS
        while True:
            sent_at = time.monotonic()
            try:
                response = await self._request(method, path, **options)
                if response.is_success:
                    return dict(response.json()) if response.content else {}
                problem = _problem_in(response)
                may_retry = problem.code == "stopping"
            except httpx.TransportError as error:
                problem = Unavailable(f"The server is not answering: {str(error) or type(error).__name__}.")
                is_safe = is_read_only and not isinstance(error, httpx.TimeoutException)
                may_retry = is_safe or isinstance(error, httpx.ConnectError)
            if time.monotonic() - sent_at > RETRY_SECONDS:  # The server was up until now.
                deadline = time.monotonic() + RESTART_SECONDS
            if not (may_retry and self.is_session and time.monotonic() < deadline):
                raise problem
            await asyncio.sleep(RETRY_SECONDS)

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        # The socket has no TLS, so skip loading certificates.
        transport = httpx.AsyncHTTPTransport(uds=self._credentials.socket, verify=False)
        headers = {"Authorization": f"Bearer {self._credentials.token}"}
        async with httpx.AsyncClient(transport=transport, timeout=CALL_SECONDS, trust_env=False) as http:
            return await http.request(method, f"http://localhost{path}", headers=headers, **options)


def _problem_in(response: httpx.Response) -> Problem:
    try:
        failure = response.json()["error"]
    except ValueError:  # uvicorn answers in plain text, such as when it aborts a call at shutdown.
        return Unavailable(f"The server answered {response.status_code}, so the call's result is unknown.")
    return Problem(failure["message"], code=failure["code"])


def endpoints_in(document: Json) -> dict[str, Endpoint]:
    return {
        entry["operationId"]: Endpoint(method.upper(), path, entry)
        for path, methods in document["paths"].items()
        for method, entry in methods.items()
        if "operationId" in entry
    }


def find_endpoint(document: Json, operation: str) -> Endpoint:
    """Find an operation by its id or its MCP tool name."""
    endpoints = endpoints_in(document)
    if found := next((each for id, each in endpoints.items() if operation in (id, id.replace(".", "_"))), None):
        return found
    raise NotFound(f"There is no operation {operation!r}. Choose one of: {', '.join(endpoints)}.")
