"""`termyard mcp`: a stdio MCP server that relays tool calls to the running server."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from urllib.parse import quote

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from termyard import __version__
from termyard.cli.client import Client
from termyard.model.base import Json
from termyard.model.errors import Problem
from termyard.model.tools import OWN_SERVER

INSTRUCTIONS = (
    "You run in a terminal on the user's Termyard canvas. These tools let you start another agent, wait for it, read "
    "its reply, read what the user has linked you to, and leave a note. Call guide_read before you first use them."
)


def serve_tools(*, session_file: Path | None, data_dir: Path | None, config: Path | None) -> None:
    # The client is made for each call, since the user's key changes when the server restarts.
    asyncio.run(Relay(partial(Client.find, session_file=session_file, data_dir=data_dir, config=config)).serve())


class Relay:
    def __init__(self, find_client: Callable[[], Client]) -> None:
        self._find_client = find_client
        self._read_only: set[str] = set()

    async def serve(self) -> None:
        server = Server(
            OWN_SERVER,
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (reader, writer), writer, asyncio.TaskGroup() as runs, AsyncExitStack() as current:
            requests = None
            async for message in reader:
                # A client whose `server/discover` times out falls back to `initialize`. The SDK accepts that only as
                # the first request of a run.
                if requests is None or _is_handshake(message):
                    await current.aclose()
                    requests, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
                    current.enter_context(requests)
                    runs.create_task(server.run(received, writer.clone(), server.create_initialization_options()))
                await requests.send(message)

    async def _list_tools(
        self, _: ServerRequestContext, _page: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        try:
            client = await asyncio.to_thread(self._find_client)
            listing = types.ListToolsResult.model_validate(await client.fetch_listing("mcp", "/mcp/tools"))
        except Problem as problem:
            raise MCPError(types.INTERNAL_ERROR, str(problem)) from None
        self._read_only = {tool.name for tool in listing.tools if tool.annotations and tool.annotations.read_only_hint}
        return listing

    async def _call_tool(self, _: ServerRequestContext, call: types.CallToolRequestParams) -> types.CallToolResult:
        path, input = f"/mcp/tools/{quote(call.name, safe='')}", json.dumps(call.arguments or {})
        try:
            client = await asyncio.to_thread(self._find_client)
            return _result(await client.send("POST", path, is_read_only=call.name in self._read_only, content=input))
        except Problem as problem:
            return _result({"error": {"code": problem.code, "message": str(problem)}}, is_error=True)


def _is_handshake(received: SessionMessage | Exception) -> bool:
    message = received.message if isinstance(received, SessionMessage) else None
    return isinstance(message, types.JSONRPCRequest) and message.method == "initialize"


def _result(value: Json, *, is_error: bool = False) -> types.CallToolResult:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
