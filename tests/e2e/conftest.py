from collections.abc import Callable

import pytest
from playwright.sync_api import Page

from tests.e2e.driver import Node, Program
from tests.support.server import Server


@pytest.fixture
def program(server: Server) -> Program:
    return Program(server)


@pytest.fixture
def node(server: Server, open_page: Callable[[Server], Page], program: Program) -> Node:
    """The terminal of `program`, open in a tab, with the keyboard."""
    node = program.shown_in(open_page(server))
    node.focus()
    return node
