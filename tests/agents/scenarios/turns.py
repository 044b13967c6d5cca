"""Scenarios for each way in which a turn without a dialog can end."""

import os
import signal
import time
from contextlib import suppress

from tests.agents.model_steps import Fail, Say
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.user_files import marker_file
from tests.support.wait import wait_until


def plain_turn(run):
    marker_file(run.harness.server).unlink(missing_ok=True)
    terminal = run.open()
    terminal.begin_turn(last := reply())
    terminal.pause()
    terminal.end_turn(last)

    terminal.status.check("last_message is the reply", lambda session: session["last_message"] == last.text)
    terminal.status.check("it has output tokens", lambda session: session["usage"]["output_tokens"] > 0)
    wait_until(marker_file(run.harness.server).exists, explain=lambda: "The user's own hook or plug-in did not run.")


def interrupt(run):
    terminal = run.open()
    terminal.begin_turn(reply())
    terminal.pause()
    terminal.status.expect("idle", terminal.press(run.controls.interrupt))
    terminal.pause()
    # The first reply is still held, so only a turn that was really cut off lets another one run.
    terminal.turn()


def subagent(run):
    control, task = run.controls.subagent, unique("Count the ships")
    run.harness.model.script(task, report := held(control.report("Three ships.")))
    terminal = run.open(**control.launch)
    terminal.begin_turn(call := held(control.call(task)), last := Say(unique("It is in hand")))

    def is_listed(session):
        return [all(each[key] for key in ("id", "title", "since")) for each in session["subagents"]] == [True]

    terminal.release(call)
    terminal.requested(report)
    terminal.status.check("one subagent is listed", is_listed, since=time.monotonic())
    if control.is_background:
        terminal.shows(last.text)
    terminal.pause()
    terminal.status.check("the subagent is still listed", is_listed)

    terminal.status.expect("done", terminal.release(report))
    terminal.shows(last.text)
    terminal.status.check("no subagent is listed", lambda session: session["subagents"] == [])


def api_error(run):
    terminal = run.open()
    terminal.begin_turn(failure := held(Fail(400, "ScriptedFault")))  # One word, which no CLI wraps.
    terminal.status.expect("error", terminal.release(failure))
    terminal.shows(failure.message)
    terminal.status.check("the reason has the message", lambda session: failure.message in session["status"]["reason"])


def kill(run):
    terminal = run.open()
    terminal.begin_turn(reply())
    terminal.status.check_unchanged()
    killed = time.monotonic()
    os.killpg(terminal.status.session["pid"], signal.SIGKILL)
    terminal.status.expect("exited", killed)


def server_down(run):
    terminal, server = run.open(), run.harness.server
    terminal.begin_turn(last := reply())
    pid = terminal.status.session["pid"]

    server.kill()
    try:
        run.feed.close()
        terminal.release(last)
        # Without a server there is no screen to read, but every CLI saves a reply when it is whole.
        wait_until(lambda: _is_saved(last.text, run), explain=lambda: "The CLI did not save the reply.")
        terminal.pause()
    finally:
        server.start()
    started = time.monotonic()
    run.feed.connect()

    terminal.status.expect("done", started)
    terminal.shows(last.text)
    terminal.status.check("it is unread", lambda session: session["status"]["unread"])
    assert server.session(terminal.id)["pid"] == pid


def _is_saved(text, run):
    for path in run.harness.server.home.glob(run.harness.cli.transcripts):
        with suppress(FileNotFoundError):
            if text.encode() in path.read_bytes():
                return True
    return False
