"""Ten programs print numbered lines and take input, while the host and the server are killed or upgraded at random."""

import itertools
import random
import re
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.support.fakes import run_python
from tests.support.server import is_alive
from tests.support.wait import wait_until

PROGRAMS, ROUNDS, LINES_PER_SECOND = 10, 30, 20
# It prints until it is told to stop, and logs its input in a file, which no crash can affect.
PROGRAM = f"""
import itertools, os, select, termios, time
modes = termios.tcgetattr(0)
modes[3] &= ~termios.ECHO
termios.tcsetattr(0, termios.TCSANOW, modes)
log = open(os.path.expanduser("~/input-" + os.environ["TERMYARD_SESSION_ID"]), "ab", buffering=0)
for number in itertools.count():
    print("line", number, flush=True)
    time.sleep(1 / {LINES_PER_SECOND})
    while select.select([0], [], [], 0)[0]:
        if (typed := os.read(0, 100)) == b"stop\\n":
            print("total", number + 1, flush=True)
            time.sleep(600)
        log.write(typed)
"""


class Workload:
    def __init__(self, server, installation, seed):
        self.server, self.installation, self.random = server, installation, random.Random(seed)
        self.ids = [run_python(server, PROGRAM) for _ in range(PROGRAMS)]
        for id in self.ids:
            server.wait_for_text(id, "line")
        self.processes = [psutil.Process(server.session(id)["pid"]) for id in self.ids]
        self.numbers = itertools.count()
        self.accepted = {id: [] for id in self.ids}

    def type_some(self):
        for id in self.random.choices(self.ids, k=self.random.randint(1, 15)):
            with suppress(httpx.HTTPStatusError):
                self.server.type(id, f"{(number := next(self.numbers))}\r")
                self.accepted[id].append(number)

    def kill_host(self):
        self.server.host.kill()

    def kill_server(self):
        self.server.kill()
        self.server.start()

    def upgrade(self):
        with (self.installation / "host" / "service.py").open("a") as source:
            source.write("# A later release.\n")
        host = self.server.host
        self.kill_server()
        assert (self.server.host, "--handover" in host.cmdline()) == (host, True)

    def run(self, faults):
        for fault in self.random.choices(faults, k=ROUNDS):
            fault()
            self.type_some()  # After a kill of the host, the first of these meets the outage.
            wait_until(lambda: self.server.screen(self.ids[0]))
            self.type_some()

    def finish(self):
        """Checks the processes and their input, and returns how many lines were printed and how many are missing."""
        assert all(map(is_alive, self.processes))
        assert [self.server.session(id)["pid"] for id in self.ids] == [each.pid for each in self.processes]
        printed = lost = 0
        for id in self.ids:
            self.server.type(id, "stop\r")
            self.server.wait_for_text(id, "total")
            received = list(map(int, (self.server.home / f"input-{id}").read_text().split()))
            assert received == sorted(set(received))
            assert set(received) >= set(self.accepted[id])
            text = self.server.screen(id, scrollback=True)
            lines = list(map(int, re.findall(r"^line (\d+)$", text, re.MULTILINE)))
            assert lines == sorted(set(lines))
            total = int(re.search(r"total (\d+)", text)[1])
            printed, lost = printed + total, lost + total - len(lines)
        return printed, lost


@pytest.mark.timeout(400)
def test_no_program_dies_and_no_input_runs_twice(stopped_server, installation, record_property):
    workload = Workload(stopped_server.start(), installation, seed=1)
    workload.run([workload.kill_host, workload.kill_server])
    printed, lost = workload.finish()
    record_property("lines", f"{lost} of {printed} lost")
    print(f"{lost} of {printed} lines were lost.")
    assert lost < printed / 10


@pytest.mark.timeout(400)
def test_no_line_is_lost_across_server_kills_and_upgrades(stopped_server, installation):
    workload = Workload(stopped_server.start(), installation, seed=7)
    workload.run([workload.upgrade, workload.kill_server])
    assert workload.finish()[1] == 0
