"""Measures how soon a hook reaches a browser, and how long the hook client takes."""

import http.client
import json
import subprocess
import threading
from statistics import median, quantiles
from time import perf_counter, sleep

import psutil

from tests.support.fake_claude import reply
from tests.support.fakes import install_script
from tests.support.tab import Tab

SESSIONS, EVENTS_A_SECOND, SECONDS = 200, 200, 20
CLIENT_RUNS = 100
# It reports as Claude Code does, and then waits.
AGENT = r"printf '\033]7501;state=working:app=claude-code\033\\'; exec cat"


def tool_call(session, number):
    """Returns a hook payload.

    Its command becomes the status's reason, so each one is a change that can be told apart.
    """
    call = {"tool_name": "Bash", "tool_input": {"command": str(number)}}
    return {"hook_event_name": "PreToolUse", "session_id": session["conversation_id"], "prompt_id": "turn", **call}


def measure_hooks(server):
    install_script(server, "claude", AGENT)
    sessions = [server.open("claude") for _ in range(SESSIONS)]
    (folder := server.home / ".claude" / "projects" / "home").mkdir(parents=True)
    for session in sessions:
        (folder / f"{session['conversation_id']}.jsonl").write_text(json.dumps(reply("first")) + "\n")
        server.hook(session["id"], tool_call(session, "first"))
    sleep(20)  # Until their screens are no longer watched for start-up dialogs.

    process = psutil.Process(server.process.pid)
    psutil.cpu_times_percent(), process.cpu_percent()
    delays = [seconds * 1000 for seconds in _delays(server, sessions)]
    print(
        f"\nHook POST to browser socket, {SESSIONS} working sessions and {EVENTS_A_SECOND} events a second: "
        f"p50 {median(delays):.1f} ms, p99 {quantiles(delays, n=100)[-1]:.1f} ms, "
        f"with the server at {process.cpu_percent():.0f}% of a core "
        f"and {getattr(psutil.cpu_times_percent(), 'steal', 0):.0f}% of the CPU stolen"
    )
    for session in sessions[1:]:
        server.api.delete(f"/api/sessions/{session['id']}")
    print(f"One run of the hook client: {_client_times(server, sessions[0])}")
    server.stop()
    print(f"The same with the server down: {_client_times(server, sessions[0])}")


def _delays(server, sessions):
    """Returns each event's delay from when it was due, so that a slow server can't hide by blocking the sender."""
    count, arrived = EVENTS_A_SECOND * SECONDS, {}
    tokens = [server.session_file(session["id"])["token"] for session in sessions]

    def listen(tab):
        while len(arrived) < count:
            message = json.loads(tab.socket.recv(30))
            number = message.get("session", {}).get("status", {}).get("reason", "").removeprefix("Bash: ")
            if number.isdigit():
                arrived.setdefault(int(number), perf_counter())

    with Tab(server) as tab:
        listener = threading.Thread(target=listen, args=(tab,))
        listener.start()
        start = perf_counter()
        for number in range(count):
            session, token = sessions[number % SESSIONS], tokens[number % SESSIONS]
            sleep(max(0, start + number / EVENTS_A_SECOND - perf_counter()))
            connection = http.client.HTTPConnection("127.0.0.1", server.port)
            body = json.dumps(tool_call(session, number))
            connection.request("POST", f"/hooks/{session['id']}", body, {"Authorization": f"Bearer {token}"})
            assert connection.getresponse().status == 200
            connection.close()
        listener.join()
    return [arrived[number] - start - number / EVENTS_A_SECOND for number in range(count)]


def _client_times(server, session):
    env = {"TERMYARD_SESSION_FILE": str(server.data / "sessions" / session["id"] / "session.json")}
    argv, times = ["sh", "-c", 'exec "$0" claude', server.data / "bin" / "hook"], []
    for number in range(CLIENT_RUNS):
        started = perf_counter()
        subprocess.run(argv, input=json.dumps(tool_call(session, number)).encode(), env=env, check=True)
        times.append((perf_counter() - started) * 1000)
    return f"p50 {median(times):.1f} ms, p95 {quantiles(times, n=20)[-1]:.1f} ms"
