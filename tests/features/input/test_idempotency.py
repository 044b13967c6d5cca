"""Idempotency keys, and files that go with a prompt."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.e2e.driver import Program
from tests.support.wait import wait_until


@pytest.fixture
def server(shared_server):
    return shared_server


def prompt(server, program, **body):
    return server.api.post(f"/api/sessions/{program.id}/prompt", json=body)


def code_of(response):
    return response.status_code, response.json()["error"]["code"]


def all_typed(server, program):
    server.type(program.id, "#")
    wait_until(lambda: program.received().endswith(b"#"))
    return program.received()[:-1]


def test_a_key_types_once_however_often_and_early_it_is_retried(server):
    program = Program(server, reader="tee /dev/tty")
    program.print("\x1b[?2004h")
    body = {"text": "look", "files": ["/a b.png", "/c.png"], "key": "k"}

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: prompt(server, program, **body), range(4)))

    assert all(reply.is_success for reply in replies)
    assert code_of(prompt(server, program, text="other", key="k")) == (409, "key_reused")
    pastes = b"".join(b"\x1b[200~%b \x1b[201~" % each for each in (b"look", b"'/a b.png'", b"/c.png"))
    assert all_typed(server, program) == pastes + b"\r"


def test_a_refused_prompt_leaves_its_key_free_and_raw_keys_take_one_too(server):
    program = Program(server)
    server.hook(program.id, {"state": "blocked", "message": "Password?"})
    assert code_of(prompt(server, program, text="go", key="k")) == (409, "dialog_open")
    for _ in range(2):
        server.api.post(f"/api/sessions/{program.id}/input", json={"data": "s3cret", "key": "raw"}).raise_for_status()
    server.hook(program.id, {"state": "idle"})

    prompt(server, program, text="go", key="k").raise_for_status()

    assert all_typed(server, program) == b"s3cretgo\r"
    stored = (server.data / "sessions" / program.id / "receipts.json").read_text()
    assert (len(json.loads(stored)), "s3cret" in stored) == (2, False)


@pytest.mark.parametrize("body", [{}, {"files": ["/a\nrm b"]}, {"files": ["/a"] * 11}, {"text": "go", "key": ""}])
def test_a_bad_prompt_is_refused(server, body):
    response = server.api.post("/api/sessions/any/prompt", json={"text": ""} | body)
    assert code_of(response) == (422, "invalid")


def test_after_a_crash_a_finished_prompt_is_not_repeated_and_a_partial_one_is_reported(server):
    program = Program(server)
    prompt(server, program, text="whole", key="first").raise_for_status()
    # The program shows nothing, so the server waits after the text for seconds.
    second = {"text": "half", "files": ["/a.png"], "key": "second"}
    with ThreadPoolExecutor(1) as pool, suppress(httpx.TransportError):
        cut_short = pool.submit(prompt, server, program, **second)
        wait_until(lambda: b"half" in program.received())
        server.kill()
        cut_short.result()
    server.start()

    prompt(server, program, text="whole", key="first").raise_for_status()
    assert code_of(prompt(server, program, **second)) == (409, "maybe_typed")
    assert all_typed(server, program) == b"whole\rhalf "
