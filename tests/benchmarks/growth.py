"""Measures how time and memory grow with the number of sessions, and with the number of nodes."""

import os
import shutil
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from statistics import median

import psutil

from termyard.transports.templates import ASSETS, PACKAGE
from tests.benchmarks.viewers import COLS, ROWS
from tests.support.server import Server, is_alive
from tests.support.tab import Tab
from tests.support.wait import wait_until

SESSIONS, NODES = (10, 50, 150, 500), (100, 300, 1000)
# How often a slow step is measured, and a quick one.
ROUNDS, REPEATS = 3, 9


class Meter:
    """Times steps on the clock, and in the processor time of the server and the host."""

    def __init__(self, server):
        self._server = server
        self._seen = {}
        self.times = defaultdict(list)
        self.sizes = {}

    def time(self, name, step):
        before, started = self.cpu_seconds(), time.perf_counter()
        result = step()
        self.times[name].append((time.perf_counter() - started, self.cpu_seconds() - before))
        return result

    def cpu_seconds(self):
        """A process that has ended counts as it was last seen."""
        with suppress(ValueError, psutil.Error):
            self._seen.setdefault(self._server.host.pid, 0)
        self._seen.setdefault(self._server.process.pid, 0)
        for pid in self._seen:
            with suppress(OSError):  # This is the clock that clock_getcpuclockid(3) gives, which `time` lacks.
                self._seen[pid] = time.clock_gettime(~pid << 3 | 2)
        return sum(self._seen.values())

    def settle(self):
        """Waits until the work that a step has left behind is done, such as saving screens."""
        before = -1
        while (now := self.cpu_seconds()) - before > 0.1:
            before = now
            time.sleep(2.5)

    def note_memory(self):
        for name, process in (("server", psutil.Process(self._server.process.pid)), ("host", self._server.host)):
            self.sizes[f"Memory of the {name}, MB"] = process.memory_info().rss / 1e6

    def column(self):
        def cell(samples):
            return "{} ({})".format(*(_milliseconds(median(each)) for each in zip(*samples, strict=True)))

        sizes = {name: f"{size:.0f}" for name, size in self.sizes.items()}
        return {name: cell(samples) for name, samples in self.times.items()} | sizes


def measure_growth(server):
    server.stop()
    for heading, counts, measure in (("Sessions", SESSIONS, measure_sessions), ("Nodes", NODES, measure_nodes)):
        columns = []
        for count in counts:
            with closing(Server(server.root / f"{heading}-{count}", may_fork=False)) as own:
                measure(own, meter := Meter(own), count)
                columns.append(meter.column())
        print(f"\n| {heading} | {' | '.join(map(str, counts))} |\n|{'---|' * (len(counts) + 1)}")
        for name in columns[0]:
            print(f"| {name} | {' | '.join(column[name] for column in columns)} |")
        print(f"\nLoad average over five minutes: {os.getloadavg()[1]:.1f}", flush=True)


def measure_sessions(server, meter, count):
    source = _run_from_a_copy(server)
    launch = partial(server.open, "shell", cols=COLS, rows=ROWS)
    server.start()
    sessions = [server.open_shell(cols=COLS, rows=ROWS) for _ in range(count - 1)]
    meter.settle()
    for _ in range(REPEATS):
        id = meter.time("Launch one", launch)["id"]
        server.wait_for_text(id, "$")
        meter.time("Close one", lambda id=id: server.api.delete(f"/api/sessions/{id}").raise_for_status())
    sessions.append(server.open_shell(cols=COLS, rows=ROWS))
    meter.settle()
    meter.note_memory()
    _time_hello(server, meter)

    for _ in range(ROUNDS):
        server.stop()
        meter.time("Start the server", server.start)
        meter.settle()
        server.stop()
        source.write_text(source.read_text() + "\n")
        meter.time("Start it, and upgrade the host", server.start)
        meter.settle()

    def kill_host_and_type(tab, sessions):
        server.host.kill()
        tab.wait_for("reset")  # Keys that went to the dying host would be lost.
        _type_in_each(server, tab, sessions)

    for _ in range(ROUNDS):
        with _viewing(server, sessions[-1:]) as tab:
            meter.time("Kill the host, and run a command in one", partial(kill_host_and_type, tab, sessions[-1:]))
            meter.settle()
        with _viewing(server, sessions) as tab:
            meter.time("Kill the host, and run a command in each", partial(kill_host_and_type, tab, sessions))
            meter.settle()
            meter.time("Only run a command in each", partial(_type_in_each, server, tab, sessions))
            meter.settle()

    def stop_all():
        with ThreadPoolExecutor(1) as pool:
            stopping = pool.submit(server.run, "stop", "--all")
            while wait([stopping], timeout=0.01).not_done:
                meter.cpu_seconds()
        assert "Every terminal has been ended" in stopping.result().stdout

    for round in range(ROUNDS):
        if round:
            server.start()
            sessions = [server.api.post(f"/api/sessions/{each['id']}/restart").json() for each in sessions]
            meter.settle()
        shells = [psutil.Process(server.session(each["id"])["pid"]) for each in sessions]
        meter.time("`stop --all`", stop_all)
        assert not any(map(is_alive, shells))
        server.process.wait()


def measure_nodes(server, meter, count):
    def send(method, path, **body):
        return server.api.request(method, f"/api/canvas/{path}", json=body).raise_for_status()

    def add():
        return send("POST", "nodes", kind="note").json()["id"]

    server.start()
    ids = [add() for _ in range(count - 1)]
    for _ in range(REPEATS):
        id = meter.time("Add a note", add)
        meter.time("Move it", partial(send, "PATCH", f"nodes/{id}", x=-1000))
        meter.time("Close it", partial(send, "POST", "close", ids=[id]))
    ids.append(add())
    meter.note_memory()
    _time_hello(server, meter)
    for round in range(ROUNDS):
        places = [{"id": id, "x": 500 * index + round, "y": 0} for index, id in enumerate(ids)]
        meter.time("Move all", partial(send, "PATCH", "nodes", nodes=places))
        meter.time("Tidy all", partial(send, "POST", "tidy"))
        meter.time("Undo that", partial(send, "POST", "undo"))
        server.stop()
        meter.time("Start the server", server.start)
    meter.time("Close all", partial(send, "POST", "close", ids=ids))


def _run_from_a_copy(server):
    """Returns a source file of the host. A change to it is an upgrade."""
    copy = server.root / "site" / "termyard"
    shutil.copytree(PACKAGE, copy)
    for folder in ("templates", "static"):
        (copy / folder).symlink_to(ASSETS / folder)
    server.env["PYTHONPATH"] = str(copy.parent)
    return copy / "host" / "__init__.py"


def _time_hello(server, meter):
    for _ in range(REPEATS):
        meter.time("Connect a tab, up to its `hello`", lambda: Tab(server, max_size=None)).socket.close()


@contextmanager
def _viewing(server, sessions):
    with Tab(server, max_size=None, max_queue=None) as tab:
        for channel, session in enumerate(sessions):
            tab.attach(session["id"], channel)
        yield tab


def _type_in_each(server, tab, sessions):
    """Returns when each shell has run a command, as the process that it was at first."""
    (answers := server.home / "answers").write_text("")
    for channel in range(len(sessions)):
        tab.type(b"echo $$ >> answers\r", channel)
    wait_until(lambda: sorted(map(int, answers.read_text().split())) == sorted(each["pid"] for each in sessions))


def _milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f}"
