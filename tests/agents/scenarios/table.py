"""Formats the results of the status matrix as Markdown."""

from tests.agents.clis import CLIS
from tests.agents.install import pinned_version
from tests.agents.scenarios import SCENARIOS


def table(reports):
    """Builds the table from pytest's reports. It has only the rows and columns that were run, and may be empty."""
    cells = {}
    for report in reports:
        facts = dict(report.user_properties)
        if "cell" in facts and (report.when == "call" or not report.passed) and cells.get(facts["cell"]) != "FAILED":
            cells[facts["cell"]] = "FAILED" if report.failed else "impossible" if report.skipped else _ok(facts)
    if not cells:
        return []
    clis = [cli for cli in CLIS.values() if any(agent == cli.id for agent, _ in cells)]
    reasons = {}

    def cell(cli, scenario):
        if (text := cells.get((cli.id, scenario), "")) != "impossible":
            return text
        return f"impossible ({reasons.setdefault(cli.controls.impossible[scenario], len(reasons) + 1)})"

    rows = [["Scenario", *(f"{cli.id} {pinned_version(cli.package)}" for cli in clis)], ["---"] * (len(clis) + 1)]
    for scenario in SCENARIOS:
        if any(name == scenario for _, name in cells):
            rows.append([scenario.replace("_", " "), *(cell(cli, scenario) for cli in clis)])
    return [*(f"| {' | '.join(row)} |" for row in rows), "", *(f"{number}. {why}" for why, number in reasons.items())]


def _ok(facts):
    return f"ok {facts['worst_delay']:.2f} s"
