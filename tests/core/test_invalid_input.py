"""An operation refuses bad input in plain words, and never with the validator's own."""

import re

import pytest
from pydantic import ValidationError

from termyard.composition import standard_product
from termyard.model.errors import explain_errors

RAW = re.compile(r"should|Field required|Extra inputs|Value error|pattern|\^|\[key\]|is not valid\.")
BAD_VALUES = ("", " ", "x" * 130_000, "- \0\n", -1, 10**12, 0.5, True, [], [None], {}, {"A B": None}, None)


@pytest.mark.parametrize(
    ("method", "path", "body", "message"),
    [
        ("PATCH", "sessions/any", {"title": "x" * 201}, "The title is too long: use at most 200 characters."),
        ("PATCH", "sessions/any", {"title": "  "}, "The title can't be empty."),
        ("POST", "sessions", {"agent": "shell", "cwd": "a\0"}, "The folder must not hold a NUL character."),
        ("POST", "canvas/nodes", {"knd": "note"}, "`kind` is missing. `knd` is not a known name: check its spelling."),
        ("PATCH", "canvas/nodes", {"nodes": [{"id": "a", "x": "left"}]}, "`nodes.0.x` must be a number."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_says_what_to_do(shared_server, method, path, body, message):
    response = shared_server.api.request(method, f"/api/{path}", json=body)
    assert (response.status_code, response.json()) == (422, {"error": {"code": "invalid", "message": message}})


def test_no_field_of_any_operation_is_refused_in_the_validators_words():
    messages = set()
    for operation in standard_product().operations.values():
        for field in operation.input.model_fields:
            for value in BAD_VALUES:
                try:
                    operation.input.model_validate({field: value})
                except ValidationError as error:
                    messages.add(explain_errors(error))
    assert len(messages) > 100
    assert [each for each in messages if RAW.search(each)] == []
