"""Fixtures that edit the canvas through the API, as one tab or another."""

import pytest

from termyard.features.canvas.geometry import Box


class CanvasClient:
    """Edits the canvas as one tab."""

    def __init__(self, server, tab):
        self.server, self.headers = server, {"X-Termyard-Tab": tab}

    def call(self, method, path, **body):
        return self.server.api.request(method, f"/api/canvas/{path}", json=body, headers=self.headers)

    def request(self, method, path, **body):
        """Calls an operation of any feature."""
        response = self.server.api.request(method, path, json=body or None, headers=self.headers).raise_for_status()
        return response.json() if response.content else None

    def do(self, path, **body):
        response = self.call("POST", path, **body).raise_for_status()
        return response.json() if response.content else None

    def add(self, kind="note", **fields):
        return self.do("nodes", kind=kind, **fields)["id"]

    def change(self, id, **fields):
        return self.call("PATCH", f"nodes/{id}", **fields).raise_for_status().json()

    def box(self, id):
        node = self.server.nodes()[id]
        return Box(*(node[name] for name in Box._fields))


@pytest.fixture
def canvas(shared_server, request):
    yield CanvasClient(shared_server, request.node.name[-50:])
    shared_server.clear_canvas()


@pytest.fixture
def other_tab(canvas):
    return CanvasClient(canvas.server, f"other{canvas.headers['X-Termyard-Tab']}")
