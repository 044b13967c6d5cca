"""Which sequences of statuses count as one incident, and so raise one alert."""

from datetime import UTC, datetime

import pytest

from termyard.features.alerts.incidents import IncidentHistory
from termyard.model.status import Request, Status


def status(state, since, request=None, *, unread=True, text=""):
    asked = request and Request(id=request, kind="permission", summary=text)
    at = datetime.fromtimestamp(since, UTC)
    return Status(state=state, source="hook", reason=text, since=at, unread=unread, request=asked)


RESTART = object()


def alerts_of(*steps):
    """Returns the kinds of alert that are raised if each status lasts long enough."""
    history, kinds, after_gap = IncidentHistory(), [], False
    for step in steps:
        if step is RESTART:
            history, after_gap = IncidentHistory.model_validate_json(history.model_dump_json()), True
            continue
        history, after_gap = history.updated(step, after_gap=after_gap), False
        if history.due:
            kinds.append(history.due.kind)
            history = history.close(history.due)
    return kinds


WORKING = status("working", 2, unread=False)
CASES = {
    "a refined request": ([status("blocked", 1, "a"), status("waiting", 2, "a", text="Which?")], ["blocked"]),
    "two requests": ([status("blocked", 1, "a"), status("blocked", 2, "b")], ["blocked", "blocked"]),
    "a request that returns": ([status("blocked", n, id) for n, id in enumerate("aba")], ["blocked", "blocked"]),
    "a refined result": ([status("done", 1), status("done", 1, text="More")], ["done"]),
    "a repeated result": ([status("done", 1), status("done", 2)], ["done"]),
    "two turns": ([status("done", 1), WORKING, status("done", 3)], ["done", "done"]),
    "error after error": ([status("error", 1), status("error", 1, unread=False), status("error", 2)], ["error"]),
    "what has been read": ([status("done", 1, unread=False)], []),
    "a quiet exit": ([WORKING, status("exited", 3, unread=False)], []),
    "an exit that is news": ([WORKING, status("exited", 3)], ["exited"]),
    "an exit after a result": ([status("done", 1), status("exited", 2), RESTART, status("exited", 2)], ["done"]),
    "an exit at a request": ([status("blocked", 1, "a"), status("exited", 2)], ["blocked"]),
    "a reboot after a result": ([status("done", 1), RESTART, status("exited", 2)], ["done"]),
    "a restart": ([status("done", 1), RESTART, status("done", 1)], ["done"]),
    "a restart after a repeat": ([status("error", 1), status("error", 2), RESTART, status("error", 2)], ["error"]),
    "a turn while away": ([status("error", 1), RESTART, status("error", 3)], ["error", "error"]),
}


@pytest.mark.parametrize(("steps", "kinds"), CASES.values(), ids=CASES)
def test_each_incident_alerts_once(steps, kinds):
    assert alerts_of(*steps) == kinds


def test_a_result_is_still_due_when_its_process_exits_at_once():
    due = IncidentHistory().updated(status("done", 1, text="All green")).updated(status("exited", 2, text="Code 0")).due
    assert (due.kind, due.text) == ("done", "All green")
