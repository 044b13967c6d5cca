"""Fuzzes the parsers of outside input: the page's socket, the host's frames, OSC 7501 and hooks."""

import base64
import json
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termyard.agents.registry import known_backends
from termyard.host.emulator import Emulator
from termyard.host.framing import HEADER, FramedConnection
from termyard.model.errors import Invalid
from termyard.sessions.rows import SessionRow
from termyard.status.osc7501 import STATES, read_report
from tests.e2e.driver import Program
from tests.support.host_client import APPEARANCE, connect_to_host
from tests.support.status_harness import StatusHarness
from tests.support.tab import Tab

RECORDINGS = Path(__file__).parents[1] / "status" / "recordings"
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=4), inner), max_leaves=4)


@st.composite
def mutated(draw, value):
    """`value` with one part, at any depth, dropped or replaced."""
    if not (isinstance(value, dict | list) and value) or draw(st.integers(0, 5)) == 5:
        return draw(JSON)
    copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 3)) == 3:
        del copy[key]
    else:
        copy[key] = draw(mutated(value[key]))
    return copy


def variants_of(samples):
    return st.sampled_from(samples).flatmap(lambda sample: st.just(sample) | mutated(sample))


def cut(data, places):
    edges = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


def test_no_frames_close_the_pages_socket(server):
    id = Program(server).id
    messages = [
        {"type": "attach", "channel": 1, "session": id},
        {"type": "detach", "channel": 1},
        {"type": "ack", "channel": 1, "bytes": 2**32 - 1},
        {"type": "resize", "channel": 1, "cols": 80, "rows": 24},
        {"type": "fit", "session": id, "grid": {"cols": 40, "rows": 20}},
        {"type": "watch", "session": id},
        {"type": "look", "project": "home", "x": 0, "y": 0, "width": 900, "height": 600},
    ]
    keys = st.binary(max_size=8).map((1).to_bytes(4).__add__)
    frames = variants_of(messages).map(json.dumps) | st.text(max_size=8) | st.binary(max_size=8) | keys

    with Tab(server) as tab:

        @given(st.lists(frames, max_size=8))
        def send(frames):
            for frame in frames:
                tab.socket.send(frame)
            tab.send("ping")
            tab.wait_for("pong")

        send()
    assert {each["code"] for each in tab.messages if each["type"] == "error"} == {"invalid", "not_found"}


@given(st.lists(st.tuples(st.integers(0, 255), st.integers(0, 2**32 - 1), st.binary())), st.lists(st.integers(0)))
def test_the_hosts_frames_arrive_whole_however_the_bytes_are_cut(frames, places):
    connection, received = FramedConnection(), []
    connection.frame_received = lambda *frame: received.append(frame)
    for piece in cut(b"".join(HEADER.pack(kind, stream, len(data)) + data for kind, stream, data in frames), places):
        connection.data_received(piece)
    assert received == frames


def test_no_frames_harm_the_host_or_its_other_terminals(server):
    program = Program(server)
    requests = [
        {"type": "restore", "terminal": "t", "appearance": APPEARANCE},
        {"type": "attach", "terminal": "t", "view": 1},
        {"type": "detach", "view": 1},
        {"type": "resize", "terminal": "t", "cols": 30, "rows": 4},
        {"type": "write", "terminal": "t", "data": "YQ=="},
        {"type": "read", "terminal": "t", "scrollback": True},
        {"type": "close", "terminal": "t"},
    ]
    messages = st.tuples(st.just(0), st.just(0), variants_of(requests).map(lambda each: json.dumps(each).encode()))

    @settings(max_examples=300)
    @given(st.lists(messages | st.tuples(st.integers(1, 3), st.just(1), st.binary(max_size=6)), max_size=8))
    def send(frames):
        host.ask("restore", terminal="t", appearance=APPEARANCE)
        host.ask("attach", terminal="t", view=1)
        for kind, stream, payload in frames:
            host.send(kind, stream, payload)
        assert host.ask("read", terminal=program.id, scrollback=False)["text"] == "ready"

    with connect_to_host(server) as host:
        send()


PRINTABLE = st.text(st.characters(exclude_categories=("Cc", "Cs")), max_size=40)


@given(st.sampled_from(list(STATES)), PRINTABLE, st.sampled_from([b"\a", b"\x1b\\"]), st.lists(st.integers(0)))
def test_a_status_report_is_read_as_it_was_sent_however_the_bytes_are_cut(state, message, end, places):
    sent = b"before\x1b]7501;state=%s:msg=%s%safter" % (state.encode(), base64.b64encode(message.encode()), end)
    bodies = []
    with closing(
        Emulator(**APPEARANCE, on_reply=pytest.fail, on_title=pytest.fail, on_report=bodies.append)
    ) as emulator:
        for piece in cut(sent, places):
            emulator.feed(piece)
    (body,) = bodies
    signal = read_report(body, datetime.now(UTC)).signal
    assert (signal.fact.state, signal.detail) == (STATES[state], message)


def recorded_hooks(pattern):
    lines = (line for path in sorted(RECORDINGS.glob(pattern)) for line in path.read_text().splitlines())
    return [hook for line in lines if (hook := json.loads(line).get("hook"))]


@pytest.mark.parametrize("backend", [id for id, backend in known_backends().items() if backend.hooks])
def test_a_hooks_payload_is_taken_or_refused_as_invalid_and_the_session_can_still_be_shown(backend):
    hooks = recorded_hooks(f"{backend}-*/*") or recorded_hooks("claude-*/*")
    samples = [{"event": each.get("event"), "payload": each["payload"]} for each in hooks]

    @given(st.lists(variants_of(samples), min_size=1, max_size=5))
    def receive(events):
        harness = StatusHarness(backend)
        for event in events:
            if isinstance(event, dict) and isinstance(event.get("payload"), dict):
                with suppress(Invalid):
                    harness.hook(event["payload"], event=str(event.get("event") or "") or None)
        assert (
            SessionRow.model_validate_json(SessionRow.of(harness.record).model_dump_json()).to_record().id
            == harness.record.id
        )

    receive()
