"""Calling the running server's operations over its Unix socket."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import quote

import httpx

from termyard.model.errors import Invalid, NotFound, Problem, Unavailable
from termyard.store.folder import DataFolder

Json = dict[str, Any]

CALL_SECONDS = 120


class Endpoint(NamedTuple):
    method: str
    path: str
    description: Json


class Client:
    def __init__(self, socket: str, token: str) -> None:
        self._http = httpx.Client(
            transport=httpx.HTTPTransport(uds=socket, verify=False),  # There is no TLS, so no certificates to load.
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {token}"},
            timeout=CALL_SECONDS,
            trust_env=False,
        )

    @classmethod
    def as_user(cls, data_dir: Path) -> Self:
        folder = DataFolder(data_dir)
        if not (server := folder.running_server()):
            raise Unavailable(f"No server is running on {folder.path}. Start one with `termyard serve`.")
        return cls(str(folder.socket), server.key)

    @classmethod
    def as_session(cls, session_file: Path) -> Self:
        try:
            session = json.loads(session_file.read_bytes())
        except OSError as error:
            raise NotFound(f"The session's file {session_file} cannot be read: {error.strerror}.") from None
        return cls(session["socket"], session["token"])

    @cached_property
    def operations(self) -> dict[str, Endpoint]:
        """From the server, which may be of another version than this command."""
        return {
            entry["operationId"]: Endpoint(method.upper(), path, entry)
            for path, methods in self._send("GET", "/api/openapi.json")["paths"].items()
            for method, entry in methods.items()
            if "operationId" in entry
        }

    def call(self, operation: str, input: Json) -> Json:
        if operation not in self.operations:
            raise NotFound(f"There is no operation {operation!r}. Choose one of: {', '.join(self.operations)}.")
        method, path, description = self.operations[operation]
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
        if method in ("GET", "DELETE"):
            return self._send(method, path, params=query | rest)
        return self._send(method, path, params=query, content=json.dumps(rest))

    def _send(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise Unavailable(f"The server is not answering: {error}.") from None
        result: Json = response.json() if response.content else {}
        if response.is_error:
            raise Problem(result["error"]["message"], code=result["error"]["code"])
        return result
