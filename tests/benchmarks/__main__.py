"""`make bench`: runs the benchmarks, and prints how Termyard compares with ttyd."""

import argparse
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks import stream
from tests.benchmarks.bad_link import measure_bad_link
from tests.benchmarks.canvas import measure_canvas
from tests.benchmarks.growth import measure_growth
from tests.benchmarks.hooks import measure_hooks
from tests.benchmarks.hub import hub_viewers
from tests.benchmarks.page import key_to_screen
from tests.benchmarks.scale import measure_scale
from tests.benchmarks.snapshot import measure_snapshot
from tests.benchmarks.soak import measure_refusals, measure_soak
from tests.benchmarks.viewers import COLS, ROWS, TermyardViewer, TtydViewer, run_ttyd
from tests.benchmarks.workspaces import measure_workspaces
from tests.support.browser import Tabs, launch_chromium
from tests.support.server import Server

STREAM = {
    each.__name__: each
    for each in (stream.echo, stream.throughput, stream.echo_beside_log, stream.echo_beside_yes, stream.interrupt)
}
# Each of these gets a server of its own.
STANDALONE = {
    "scale": measure_scale,
    "growth": measure_growth,
    "snapshot": measure_snapshot,
    "hooks": measure_hooks,
    "canvas": measure_canvas,
    "workspaces": measure_workspaces,
    "bad_link": measure_bad_link,
    "refusals": measure_refusals,
    "soak": measure_soak,
}
PARTS = [*STREAM, "page", "hub", *STANDALONE]
LABELS = {
    "echo_p50": "Keystroke echo p50, ms",
    "throughput": "Coloured log, MB/s",
    "echo_beside_log": "Echo p95 beside a flood of that log, ms",
    "log_while_typing": "The log's speed meanwhile, MB/s",
    "echo_beside_yes": "Echo p95 beside `yes`, ms",
    "yes_while_typing": "The speed of `yes` meanwhile, MB/s",
    "interrupt": "Ctrl-C to prompt at 1 MB/s, ms",
    "key_to_screen": "Key to changed screen in Chromium, ms",
}


def compare(rounds, ours, theirs):
    """Prints both results and their ratio.

    The order alternates, and each ratio is taken within one round, so that drift in the machine cancels.
    """
    pairs = defaultdict(list)
    psutil.cpu_times_percent()
    for number in range(rounds):
        order = (ours, theirs) if number % 2 else (theirs, ours)
        results = {measure: measure() for measure in order}
        for name, figure in results[ours].items():
            pairs[name].append((figure, results[theirs][name]))
    stolen = getattr(psutil.cpu_times_percent(), "steal", 0)  # By the other guests of a virtual machine's host.
    for name, figures in pairs.items():
        termyard, ttyd = (median(column) for column in zip(*figures, strict=True))
        ratios = [a / b for a, b in figures]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(
            f"| {LABELS[name]} | {termyard:.4g} | {ttyd:.4g} | {median(ratios):.2f} | {spread} | {stolen:.0f}% |",
            flush=True,
        )


def compare_stream(rounds, measure, log, ours, theirs):
    def during(make_viewer):
        with make_viewer() as viewer:
            return measure(viewer, log)

    compare(rounds, lambda: during(ours), lambda: during(theirs))


def compare_pages(rounds, server, ttyd_port):
    with launch_chromium() as browser, closing(Tabs(browser)) as tabs:

        def ours():
            id = server.open_shell(cols=COLS, rows=ROWS)["id"]
            figures = key_to_screen(tabs.signed_in(server))
            server.api.delete(f"/api/sessions/{id}")
            return figures

        def theirs():
            page = tabs.blank()
            page.goto(f"http://127.0.0.1:{ttyd_port}/")
            return key_to_screen(page)

        compare(rounds, ours, theirs)


def start_server(stack, log):
    root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    server = stack.enter_context(closing(Server(root, may_fork=False)))
    (server.home / "log").write_bytes(log)
    return server.start()


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--ttyd", required=True)
    options = parser.parse_args()
    log = stream.coloured_log()

    with ExitStack() as stack:
        server = start_server(stack, log)
        ttyd_port = stack.enter_context(run_ttyd(Path(options.ttyd).absolute(), server))
        print("| Measure | Termyard | ttyd | × ttyd | Range of rounds | CPU stolen |\n|---|---|---|---|---|---|")
        for name in (name for name in options.only if name in STREAM):
            compare_stream(
                options.rounds, STREAM[name], log, lambda: TermyardViewer(server), lambda: TtydViewer(ttyd_port)
            )
        if "page" in options.only:
            compare_pages(options.rounds, server, ttyd_port)
    if "hub" in options.only:
        with ExitStack() as stack, hub_viewers(start_server(stack, log), log) as viewers:
            print("\n| Measure | Through a hub | Direct | × direct | Range | CPU stolen |\n|---|---|---|---|---|---|")
            for measure in (stream.echo, stream.throughput):
                compare_stream(options.rounds, measure, log, *viewers)
    for name, measure in STANDALONE.items():
        if name in options.only:
            with ExitStack() as stack:
                measure(start_server(stack, log))


main()
