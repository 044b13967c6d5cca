"""Copilot's JSON-RPC mode, in which it answers questions without a terminal."""

import json

HEADLESS = ("--headless", "--stdio", "--no-auto-update")


def request(id: int, method: str) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": {}}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
