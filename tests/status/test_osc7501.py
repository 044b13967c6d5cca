"""Parsing OSC 7501 reports."""

import base64
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termyard.model.signals import StateReported
from termyard.model.status import RequestKind, State
from termyard.status.osc7501 import read_report

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_unknown_keys_and_malformed_pairs_are_skipped():
    signal = read_report(f"colour=red:junk:state=blocked:kind=auth:msg={encoded('Sign in, café')}", NOW).signal
    assert (signal.fact, signal.detail) == (StateReported(State.BLOCKED, RequestKind.AUTH), "Sign in, café")


@pytest.mark.parametrize(
    "body",
    [
        "",
        "state=exited",
        "state=done:msg=!!",
        "state=done:msg=/w==",
        f"state=done:msg={encoded(chr(27))}",
        f"state=done:msg={encoded('x' * 2049)}",
        f"state=done:title={encoded('x' * 193)}",
        f"state=done:app={'x' * 33}",
        "state=done:id=a//b",
        f"state=done:other={'x' * 4096}",
    ],
    ids=lambda body: body[:30],
)
def test_a_report_that_breaks_the_protocol_is_dropped(body):
    assert read_report(body, NOW) is None


@given(st.dictionaries(st.sampled_from(["msg", "title", "kind", "id", "app"]), st.text(max_size=12)))
def test_no_report_raises_or_carries_a_control_character(fields):
    report = read_report(":".join(["state=blocked", *map("=".join, fields.items())]), NOW)
    assert report is None or "\x1b" not in report.signal.detail
