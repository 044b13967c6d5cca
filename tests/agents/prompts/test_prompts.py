"""Checks each cell of the manual's table of prompts with the real CLI."""

import re
from pathlib import Path

import pytest

from tests.agents.clis import CLIS
from tests.agents.prompts.cases import ROWS
from tests.agents.prompts.chat import Chat
from tests.agents.scenarios.terminal import unique
from tests.agents.user_files import project

MANUAL = Path(__file__).parents[3] / "docs" / "reference" / "prompts.md"
COLUMNS = ("claude", "codex", "gemini", "copilot", "opencode", "pi", "grok", "kimi")
# CI runs these for all but Grok and Kimi, and for Claude Code and Codex also the others that share a session.
CORE = ("Ends in `@car`", "Its terminal lacks the focus")


def published():
    table = MANUAL.read_text().partition("## What each agent does")[2]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", table, re.MULTILINE)]
    return {title: dict(zip(COLUMNS, cells, strict=True)) for title, *cells in rows if title in ROWS}


def cells():
    for agent in CLIS:
        for title, by_agent in published().items():
            marks = [pytest.mark.xdist_group(agent), pytest.mark.timeout(240)]
            marks += [pytest.mark.core] if title in CORE else []
            marks += [pytest.mark.exhaustive] if ROWS[title][1] != "chat" else []
            if by_agent[agent]:  # An empty cell is a state that the CLI doesn't have.
                yield pytest.param(agent, title, by_agent[agent], marks=marks, id=f"{agent}-{title}")


def started_chat(harness):
    (project(harness.server) / "chart.py").touch()  # For a list of completions to offer.
    chat = Chat(harness)
    chat.send(unique("Light the lamp"))
    chat.settle()
    return chat


@pytest.fixture(scope="module")
def open_chats():
    yield (chats := {})
    for chat in chats.values():
        chat.harness.close_sessions()


@pytest.fixture
def chat(shared_harnesses, open_chats, agent):
    """A session that tests share. Only a test that passes, and so leaves an empty prompt, hands it on."""
    chat = open_chats.pop(agent, None)
    if not chat or chat.id not in chat.server.nodes():
        chat = started_chat(shared_harnesses(agent))
    yield chat
    chat.harness.model.forget_scripts()
    if agent not in open_chats:
        chat.harness.close_sessions()


@pytest.fixture
def fresh_chat(harness):
    return started_chat(harness)


@pytest.fixture
def started_harness(stopped_harness):
    return stopped_harness.start()


def test_the_manual_has_every_row():
    assert list(published()) == list(ROWS)


@pytest.mark.parametrize(("agent", "title", "expected"), list(cells()))
def test_a_prompt_is_delivered_once_or_refused_with_nothing_changed(request, open_chats, agent, title, expected):
    function, fixture = ROWS[title]
    given = request.getfixturevalue(fixture)

    assert function(given) == expected

    if fixture == "chat":
        open_chats[agent] = given
