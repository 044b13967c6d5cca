"""Helpers that use the page as a person does, and a program that records the input that it receives."""

import os
import re
import shlex
from pathlib import Path

from playwright.sync_api import FloatRect, Locator, Page, Route, expect

from tests.support.server import Server
from tests.support.wait import wait_until

Point = tuple[float, float]

PHONE = {"width": 390, "height": 844}


def open_shell(server: Server, agent: str = "shell", **options: object) -> str:
    """Opens a small shell that fits the window at every zoom, and waits for its prompt."""
    session = server.open(agent, **{"cols": 60, "rows": 12} | options)["id"]
    server.wait_for_text(session, "$")
    return session


def box_of(locator: Locator) -> FloatRect:
    box = locator.bounding_box()
    assert box
    return box


def centre_of(locator: Locator) -> Point:
    box = box_of(locator)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page: Page, start: Point, end: Point) -> None:
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def zoom_to(page: Page, percent: int) -> None:
    level = page.get_by_title("Zoom to 100%")
    while (present := int(level.inner_text().rstrip("%"))) != percent:
        page.get_by_role("button", name="Zoom in" if present < percent else "Zoom out").click()
        expect(level).not_to_have_text(f"{present}%")


def allow_clipboard(page: Page) -> None:
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])


def read_clipboard(page: Page) -> str:
    return page.evaluate("navigator.clipboard.readText()")


def write_clipboard(page: Page, text: str) -> None:
    page.evaluate("text => navigator.clipboard.writeText(text)", text)


class HeldRequests:
    """Holds back a page's requests to some addresses, as a slow link would."""

    def __init__(self, page: Page, pattern: str) -> None:
        self._page = page
        self._held: list[Route] = []
        self._pattern = pattern
        self._is_released = False
        page.route(pattern, lambda route: route.continue_() if self._is_released else self._held.append(route))

    def release(self) -> None:
        """Waits for a first request, and then lets it and all later ones through."""
        # Playwright runs a route's handler only during one of its own calls.
        wait_until(lambda: self._page.title() and self._held)
        self._is_released = True
        for route in self._held:
            route.continue_()
        self._page.unroute(self._pattern)


class Node:
    """One session, as one tab shows it."""

    def __init__(self, page: Page, session: str) -> None:
        self.page = page
        self.element = page.locator(f'[data-session-id="{session}"]')
        self.screen = self.element.locator(".xterm-rows")
        self.rows = self.screen.locator("> div")
        self.input = self.element.get_by_role("textbox", name="Terminal input")

    def focus(self) -> None:
        self.element.get_by_role("heading").click()
        expect(self.input).to_be_focused()

    def run(self, command: str) -> None:
        self.focus()
        self.page.keyboard.type(f"{command}\n")

    def shows(self, text: str) -> None:
        expect(self.screen).to_contain_text(text)

    def shows_line(self, text: str) -> None:
        expect(self.rows.filter(has_text=re.compile(rf"^{re.escape(text)}\s*$"))).to_have_count(1)

    def cell(self, column: int, row: int, cols: int = 60) -> Point:
        """The middle of a cell on the user's screen, counting from 1."""
        box = box_of(self.rows.nth(row - 1))
        return box["x"] + (column - 0.5) * box["width"] / cols, box["y"] + box["height"] / 2

    def position(self) -> str:
        """Returns the node's position on the canvas, whatever the tab's viewport."""
        return self.element.evaluate("node => node.parentElement.style.transform")


def frame_of(page: Page, node: str) -> Locator:
    """Finds a node of any kind."""
    return page.locator(f'[data-node-id="{node}"]')


def add_note(server: Server, text: str = "", **options: object) -> str:
    reply = server.api.post("/api/canvas/nodes", json={"kind": "note", "text": text, **options})
    return reply.raise_for_status().json()["id"]


def only_node(page: Page) -> Node:
    return Node(page, only_session(page))


def only_session(page: Page) -> str:
    return page.locator("[data-session-id]").get_attribute("data-session-id") or ""


def open_composer(page: Page, agent: str) -> Locator:
    page.get_by_role("button", name="New task or session").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name=re.compile(f"^Only .*{agent}")).click()
    return dialog


def open_settings(page: Page, tab: str = "Agents") -> Locator:
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("tab", name=tab).click()
    return page.get_by_role("dialog")


def click_link(node: Node, point: Point) -> str:
    """Clicks a link and returns its address. Checks that the new tab has no `window.opener`."""
    node.page.mouse.move(*point, steps=3)
    expect(node.element.locator(".xterm-cursor-pointer")).to_be_attached()
    with node.page.context.expect_page() as opened:
        node.page.mouse.click(*point)
    tab = opened.value
    tab.wait_for_load_state()
    assert tab.evaluate("window.opener") is None
    address = tab.url
    tab.close()
    return address


class Program:
    """A program in raw mode that prints what the test tells it to, and keeps every byte that it is sent."""

    def __init__(self, server: Server, reader: str = "cat", **options: object) -> None:
        self.id = open_shell(server, **options)
        self._log = Path(server.home) / f"{self.id}.input"
        device = self._log.with_suffix(".tty")
        command = f"stty raw -echo; tty > {shlex.quote(str(device))}; exec {reader} > {shlex.quote(str(self._log))}\r"
        server.type(self.id, command)
        wait_until(self._log.exists)
        self._device = device.read_text().strip()
        self.print("\x1b[H\x1b[2J\x1b[3Jready")

    def print(self, output: str | bytes) -> None:
        with os.fdopen(os.open(self._device, os.O_WRONLY | os.O_NOCTTY), "wb") as terminal:
            terminal.write(output.encode() if isinstance(output, str) else output)

    def received(self) -> bytes:
        return self._log.read_bytes()

    def shown_in(self, page: Page) -> Node:
        node = Node(page, self.id)
        node.shows("ready")
        return node

    def input_from(self, node: Node) -> bytes:
        """Returns all input so far. It types one more key and waits for it, which proves that nothing is on its way."""
        node.focus()
        node.page.keyboard.type("#")
        wait_until(lambda: self.received().endswith(b"#"))
        return self.received()[:-1]


def row_of(page: Page, title: str) -> Locator:
    """Finds a session's card in the inbox if it has one, and otherwise its row under its project."""
    return page.locator(".session-row").filter(has=page.get_by_role("button", name=title, exact=True)).first


def choose_in_menu(node: Node, item: str) -> None:
    node.element.get_by_role("button", name="Session menu").click()
    node.page.get_by_role("menuitem", name=item).click()
