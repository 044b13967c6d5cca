"""A nested agent's hooks must not change the session's status."""

import os

from hypothesis import given
from hypothesis import strategies as st

from tests.support.signals import bash, hook
from tests.support.status_harness import StatusHarness

OWN = [hook("UserPromptSubmit"), hook("PreToolUse", **bash("claude -p")), hook("PermissionRequest", **bash("make"))]
NESTED = [
    *(hook("SessionStart", None, source=source) for source in ("startup", "resume", "compact")),
    *(hook(name, "nested", **bash("ls")) for name in ("UserPromptSubmit", "PermissionRequest", "Stop", "StopFailure")),
]


@given(st.lists(st.lists(st.sampled_from(NESTED), max_size=4), min_size=3, max_size=3), st.booleans())
def test_a_nested_agent_changes_nothing(intrusions, names_process):
    harness = StatusHarness("claude")
    own, nested = (os.getpid(), os.getppid()) if names_process else (None, None)
    for event, others in zip(OWN, intrusions, strict=True):
        harness.hook(event | {"session_id": "own"}, pid=own)
        before = harness.record.view()
        for other in others:
            harness.hook(other | {"session_id": "nested"}, pid=nested)
        assert harness.record.view() == before

    harness.hook(hook("Stop", session_id="own"), pid=own)
    assert (harness.record.status.state, harness.record.conversation.id) == ("done", "own")
    harness.hook(hook("SessionStart", None, source="clear", session_id="cleared"), pid=own)
    assert harness.record.conversation.id == "cleared"
