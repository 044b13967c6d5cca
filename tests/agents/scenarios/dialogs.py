"""Permissions and questions, answered in the terminal and from the inbox."""

import secrets
import time

from tests.agents.controls import ESC, OPTIONS, QUESTION
from tests.agents.scenarios.terminal import held, reply
from tests.support.wait import wait_until


class Job:
    """A turn that has come to the dialog for a command, which runs until it is told to end."""

    def __init__(self, run, terminal):
        self.terminal, self.control, self.last = terminal, run.controls.permission, reply()
        script = run.folder / f"job-{secrets.token_hex(3)}.sh"
        self.made, self.enough = script.with_suffix(".made"), script.with_suffix(".enough")
        script.write_text(f"touch {self.made}\nuntil [ -e {self.enough} ]; do sleep 0.1; done\n")
        command = f"sh {script.name}"

        terminal.begin_turn(call := held(self.control.call(command)), self.last)
        terminal.release(call)
        terminal.badge.expect("blocked", terminal.shows(self.control.dialog))
        check = terminal.badge.check
        check("it asks for a permission", lambda session: _request(session)["kind"] == "permission")
        check("the summary has the command", lambda session: command in _request(session)["summary"])
        check("the request is answerable", lambda session: _request(session)["answerable"])

    def runs(self, since):
        self.terminal.badge.expect("working", since)
        wait_until(self.made.exists, explain=lambda: "The command did not run.")
        self.terminal.badge.check("no request is open", lambda session: _request(session) is None)
        self.terminal.linger()
        assert not self.terminal.rig.model.request_for(self.last), "The CLI did not wait for the command."
        self.enough.touch()
        self.terminal.end_turn(self.last)

    def is_refused(self, way, since):
        goes_on = way in self.control.goes_on_after
        if not goes_on:
            self.terminal.badge.allow("working")  # For the moment that it takes to wind the turn up.
        self.terminal.badge.expect("working" if goes_on else "idle", since)
        self.terminal.stops_showing(self.control.dialog)
        if goes_on:
            self.terminal.end_turn(self.last)
        self.terminal.badge.check("no request is open", lambda session: _request(session) is None)
        self.terminal.linger()
        assert bool(self.terminal.rig.model.request_for(self.last)) == goes_on, "The model went on."
        assert not self.made.exists(), "The command ran."


def approved(run):
    job = Job(run, terminal := run.open())
    terminal.linger()
    assert not job.made.exists(), "The command ran unasked."
    job.runs(terminal.press(job.control.approve))


def denied(run):
    job = Job(run, terminal := run.open())
    terminal.linger()
    job.is_refused("deny", terminal.press(job.control.deny))


def esc_at_dialog(run):
    job = Job(run, terminal := run.open())
    terminal.linger()
    job.is_refused("escape", terminal.press((ESC,)))


def inbox(run):
    first = Job(run, terminal := run.open())
    stale, answered = _answer(terminal, decision="allow")
    assert terminal.post("answer", request=stale, decision="allow").status_code == 409
    first.runs(answered)

    # Any key that a stale answer typed would now answer this dialog.
    second = Job(run, terminal)
    terminal.linger()
    assert terminal.post("answer", request=stale, decision="allow").status_code == 409
    terminal.linger()
    assert second.control.dialog in terminal.screen, "A stale answer closed the dialog."
    second.is_refused("inbox", _answer(terminal, decision="deny")[1])


def question(run):
    terminal, control = run.open(), run.controls.question
    if control.needs:
        command, sign = control.needs
        terminal.command(command)
        terminal.shows(sign)

    def in_terminal():
        terminal.linger()
        return terminal.press(control.choose_blue)

    def from_inbox():
        options = OPTIONS if control.has_descriptions else [each | {"description": ""} for each in OPTIONS]
        questions = [{"text": QUESTION, "options": options, "multiple": False}]
        terminal.badge.check("it has the options", lambda session: _request(session)["questions"] == questions)
        return _answer(terminal, answers=[["Blue"]])[1]

    for answers_so_far, answer in enumerate([in_terminal, from_inbox], 1):
        terminal.begin_turn(call := held(control.call), last := reply())
        terminal.release(call)
        terminal.badge.expect("waiting", terminal.shows(control.dialog))
        terminal.badge.check("it asks a question", lambda session: _request(session)["kind"] == "question")
        terminal.badge.expect("working", answer())
        results = terminal.requested(last).results
        assert len(results) == answers_so_far, results
        assert "Blue" in results[-1], results
        assert "Red" not in results[-1], results
        terminal.end_turn(last)


def _request(session):
    return session["status"]["request"]


def _answer(terminal, **answer):
    """Returns the id of the open request, and when it was answered."""
    request, answered = _request(terminal.badge.session), time.monotonic()
    assert request, "There is no request to answer."
    response = terminal.post("answer", request=request["id"], **answer)
    assert response.status_code == 200, response.text
    return request["id"], answered
