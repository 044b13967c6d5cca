"""The comparers report each kind of break, and let additions pass."""

import json
import re
from functools import reduce
from operator import getitem

import pytest

from tests.release.compare import answer_breaks, api_breaks
from tests.release.releases import DELIBERATE_BREAKS, KEPT, assert_no_breaks

RELEASED = (KEPT / "0.1.0" / "openapi.json").read_text()
GONE = object()
OPEN, SCREEN = "paths /api/sessions post", "paths /api/sessions/{id}/screen get"
BODY, SCHEMAS = f"{OPEN} requestBody content application/json schema", "components schemas"
TEXT, NULL = {"type": "string"}, {"type": "null"}


def breaks_after(path, change):
    """`change` is the new value at `path`, or a function of the old one."""
    document = json.loads(RELEASED)
    *parents, last = (int(key) if key.isdecimal() and key < "2" else key for key in path.split())
    parent = reduce(getitem, parents, document)
    if change is GONE:
        del parent[last]
    else:
        parent[last] = change(parent[last]) if callable(change) else change
    return list(api_breaks(json.loads(RELEASED), document))


def without(word):
    return lambda values: [each for each in values if word not in json.dumps(each)]


@pytest.mark.parametrize(
    ("path", "change", "report"),
    [
        ("paths /api/machines", GONE, "GET /api/machines is gone"),
        (OPEN, GONE, "POST /api/sessions is gone"),
        (f"{OPEN} operationId", "session.create", "POST /api/sessions is no longer the operation session.open"),
        (f"{OPEN} x-for-agents", False, "POST /api/sessions is no longer for agents"),
        (f"{OPEN} responses 201", GONE, "POST /api/sessions no longer answers 201"),
        (f"{OPEN} responses 201 content", GONE, "POST /api/sessions 201 is no longer application/json"),
        ("paths /healthz get security", GONE, "GET /healthz now needs a token"),
        (f"{SCREEN} parameters", without("scrollback"), "screen parameters.query.scrollback is gone"),
        (f"{SCREEN} parameters 1 required", True, "screen parameters.query.scrollback is now required"),
        (f"{BODY} properties title", GONE, "POST /api/sessions body.title is gone"),
        (f"{BODY} properties title", TEXT, "POST /api/sessions body.title can no longer be null"),
        (f"{BODY} properties cwd pattern", "^/", "POST /api/sessions body.cwd has another pattern"),
        (f"{BODY} properties permission_mode default", "bypass", "sessions body.permission_mode has another default"),
        (f"{BODY} properties cols type", "string", "POST /api/sessions body.cols can no longer be integer"),
        (f"{BODY} properties cols maximum", 80, "POST /api/sessions body.cols has a lower maximum"),
        (f"{BODY} properties cols default", 80, "POST /api/sessions body.cols has another default"),
        (f"{BODY} properties agent enum", ["shell"], "POST /api/sessions body.agent now takes only ['shell']"),
        (f"{BODY} required", ["agent", "cwd", "task"], "POST /api/sessions body.task is now required"),
        (f"{SCHEMAS} Mode enum", without("plan"), "POST /api/sessions body.permission_mode can no longer be 'plan'"),
        (f"{SCHEMAS} WorktreeChoices properties copies", GONE, "POST /api/worktrees body.worktree.copies is gone"),
        (
            f"{SCHEMAS} Option properties label",
            GONE,
            "200.sessions[].status.request.questions[].options[].label is gone",
        ),
        (f"{SCHEMAS} CustomAgent properties base", GONE, "GET /api/config 200.agents[].base is gone"),
        (f"{SCHEMAS} Screen properties text", {"anyOf": [TEXT, NULL]}, "screen 200.text can now be null"),
        (f"{SCHEMAS} Screen required", [], "screen 200.text may now be left out"),
        (f"{SCHEMAS} State enum", without("blocked"), "POST /api/sessions 201.status.state can no longer be 'blocked'"),
        (f"{SCHEMAS} ErrorDetail properties code", GONE, "POST /api/sessions default.error.code is gone"),
        (f"{SCHEMAS} ServerMessage anyOf", without("Pong"), "server message `pong` is gone"),
        (f"{SCHEMAS} Hello properties links", GONE, "server message `hello`.links is gone"),
        (f"{SCHEMAS} ClientMessage oneOf", without("Watch"), "client message `watch` is gone"),
        (f"{SCHEMAS} Ping required", ["type", "max_silence"], "client message `ping`.max_silence is now required"),
    ],
)
def test_a_break_of_the_api_is_reported(path, change, report):
    breaks = breaks_after(path, change)
    assert any(each.endswith(report) for each in breaks), breaks


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("paths /api/tasks", {"get": {"responses": {}}}),
        (f"{BODY} properties task", TEXT),
        (f"{BODY} properties cwd", {"anyOf": [TEXT, NULL]}),
        (f"{BODY} properties cwd", lambda old: {"anyOf": [TEXT | {"const": "auto"}, old]}),
        (f"{BODY} required", []),
        (f"{SCHEMAS} Session properties task", TEXT),
        (f"{SCHEMAS} Session properties pid", {"type": "integer"}),
        (f"{SCHEMAS} Mode enum", lambda values: [*values, "review"]),
        (f"{SCHEMAS} ServerMessage anyOf", lambda old: [*old, {"properties": {"type": {"const": "task"}}}]),
    ],
)
def test_an_addition_to_the_api_is_no_break(path, change):
    assert breaks_after(path, change) == []


def test_a_break_passes_once_it_is_listed_as_it_was_printed(monkeypatch):
    breaks = breaks_after(f"{SCHEMAS} Subagent properties title", GONE)
    with pytest.raises(AssertionError, match=re.escape("subagents[].title is gone")):
        assert_no_breaks(breaks)
    for line in breaks:
        monkeypatch.setitem(DELIBERATE_BREAKS, line, "Subagents have no title.")
    assert_no_breaks(breaks)


def test_schemas_may_have_other_names():
    renamed = json.loads(re.sub(r"(#/components/schemas/)", r"\1New", RELEASED))
    renamed["components"]["schemas"] = {f"New{name}": each for name, each in renamed["components"]["schemas"].items()}
    assert list(api_breaks(json.loads(RELEASED), renamed)) == []


def test_a_response_may_gain_fields_but_lose_no_field_value_or_item():
    old = {"nodes": [{"title": "Plan", "x": 1}], "links": [1]}
    assert list(answer_breaks(old, old | {"nodes": [{"title": "Plan", "x": 1, "y": 2}]}, "answer")) == []
    assert list(answer_breaks(old, {"nodes": [{"title": ""}], "links": []}, "answer")) == [
        "answer.nodes.0.title was 'Plan', and is ''",
        "answer.nodes.0.x is gone",
        "answer.links had a length of 1, and has 0",
    ]
