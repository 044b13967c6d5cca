"""Scenarios for permissions and questions, answered in the terminal and from the inbox."""

import secrets
import time

from tests.agents.controls import OPTIONS, QUESTION
from tests.agents.scenarios.terminal import held, reply
from tests.support.wait import wait_until


class Job:
    """A turn that is waiting at a command's permission dialog. Once allowed, the command runs until it is stopped."""

    def __init__(self, run, terminal):
        self.terminal, self.control, self.last = terminal, run.controls.permission, reply()
        script = run.folder / f"job-{secrets.token_hex(3)}.sh"
        self.made, self.stop_file = script.with_suffix(".made"), script.with_suffix(".enough")
        script.write_text(f"touch {self.made}\nuntil [ -e {self.stop_file} ]; do sleep 0.1; done\n")
        command = f"sh {script.name}"

        terminal.begin_turn(call := held(self.control.call(command)), self.last)
        terminal.release(call)
        terminal.status.expect("blocked", terminal.shows(self.control.dialog))
        check = terminal.status.check
        check("it asks for a permission", lambda session: _request(session)["kind"] == "permission")
        check("the summary has the command", lambda session: command in _request(session)["summary"])
        check("the request is answerable", lambda session: _request(session)["answerable"])

    def runs(self, since):
        self.terminal.status.expect("working", since)
        wait_until(self.made.exists, explain=lambda: "The command did not run.")
        self.terminal.status.check("no request is open", lambda session: _request(session) is None)
        self.terminal.pause()
        assert not self.terminal.harness.model.request_for(self.last), "The CLI did not wait for the command."
        self.stop_file.touch()
        self.terminal.end_turn(self.last)

    def is_refused(self, way, since):
        continues = way in self.control.continues_after
        if not continues:
            self.terminal.status.allow("working")  # While the CLI ends the turn.
        self.terminal.status.expect("working" if continues else "idle", since)
        self.terminal.stops_showing(self.control.dialog)
        if continues:
            self.terminal.end_turn(self.last)
        self.terminal.status.check("no request is open", lambda session: _request(session) is None)
        self.terminal.pause()
        assert bool(self.terminal.harness.model.request_for(self.last)) == continues, "The model went on."
        assert not self.made.exists(), "The command ran."


def approved(run):
    job = Job(run, terminal := run.open())
    terminal.pause()
    assert not job.made.exists(), "The command ran unasked."
    job.runs(terminal.press(job.control.approve))


def denied(run):
    job = Job(run, terminal := run.open())
    terminal.pause()
    job.is_refused("deny", terminal.press(job.control.deny))


def esc_at_dialog(run):
    job = Job(run, terminal := run.open())
    terminal.pause()
    job.is_refused("escape", terminal.press((run.controls.escape,)))


def inbox(run):
    first = Job(run, terminal := run.open())
    stale, answered = _answer(terminal, decision="allow")
    assert terminal.post("answer", request=stale, decision="allow").status_code == 409
    first.runs(answered)

    # Any key that a stale answer typed would now answer this dialog.
    second = Job(run, terminal)
    terminal.pause()
    assert terminal.post("answer", request=stale, decision="allow").status_code == 409
    terminal.pause()
    assert second.control.dialog in terminal.screen, "A stale answer closed the dialog."
    second.is_refused("inbox", _answer(terminal, decision="deny")[1])


def question(run):
    terminal, control = run.open(), run.controls.question
    if control.needs:
        command, marker = control.needs
        terminal.command(command)
        terminal.shows(marker)

    def in_terminal():
        terminal.pause()
        return terminal.press(control.choose_blue)

    def from_inbox():
        options = OPTIONS if control.has_descriptions else [each | {"description": ""} for each in OPTIONS]
        questions = [{"text": QUESTION, "options": options, "multiple": False}]
        terminal.status.check("it has the options", lambda session: _request(session)["questions"] == questions)
        return _answer(terminal, answers=[["Blue"]])[1]

    for answers_so_far, answer in enumerate([in_terminal, from_inbox], 1):
        terminal.begin_turn(call := held(control.call), last := reply())
        terminal.release(call)
        terminal.status.expect("waiting", terminal.shows(control.dialog))
        terminal.status.check("it asks a question", lambda session: _request(session)["kind"] == "question")
        terminal.status.expect("working", answer())
        results = terminal.requested(last).results
        assert len(results) == answers_so_far, results
        assert "Blue" in results[-1], results
        assert "Red" not in results[-1], results
        terminal.end_turn(last)


def _request(session):
    return session["status"]["request"]


def _answer(terminal, **answer):
    """Returns the id of the open request, and when it was answered."""
    request, answered = _request(terminal.status.session), time.monotonic()
    assert request, "There is no request to answer."
    response = terminal.post("answer", request=request["id"], **answer)
    assert response.status_code == 200, response.text
    return request["id"], answered
