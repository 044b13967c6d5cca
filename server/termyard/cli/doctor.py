"""`termyard doctor`: what is wrong, and how to mend it."""

import asyncio
from typing import Literal

import typer
from rich.console import Console
from rich.text import Text

from termyard.cli.core import launch_core, survey_agents
from termyard.features.agents.views import Agent
from termyard.launch.login import Login, LoginShell
from termyard.model.base import Output
from termyard.model.errors import BadUsage, Problem
from termyard.model.settings import Settings, load_settings
from termyard.store.database import MIGRATIONS, read_version
from termyard.store.folder import DataFolder

Verdict = Literal["ok", "note", "warning", "problem"]

STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "problem": "red"}


class Check(Output):
    name: str
    verdict: Verdict
    message: str
    remedy: str | None = None


class Report(Output):
    ok: bool
    checks: list[Check]


def run_doctor(*, as_json: bool, **flags: object) -> None:
    exit_code = 1
    try:
        with Console(stderr=True).status("Checking…"):
            checks = asyncio.run(_examine(load_settings(**flags)))
    except Problem as problem:
        exit_code = 2 if isinstance(problem, BadUsage) else 1
        checks = [
            Check(name="set-up", verdict="problem", message=str(problem), remedy="Mend that, and run this again.")
        ]
    report = Report(ok=all(check.verdict != "problem" for check in checks), checks=checks)
    if as_json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        _print(checks)
    raise typer.Exit(0 if report.ok else exit_code)


async def _examine(settings: Settings) -> list[Check]:
    async with launch_core(settings) as services:
        agents, folder = await survey_agents(services), services.get(DataFolder)
        config = str(settings.config) if settings.config.exists() else f"There is none at {settings.config}."
        return [
            Check(name="config", verdict="ok", message=config),
            _check_data(folder),
            _check_server(folder),
            _check_login(await services.get(LoginShell).login()),
            *map(_check_agent, agents),
        ]


def _check_data(folder: DataFolder) -> Check:
    if folder.database.exists() and read_version(folder.database) > len(MIGRATIONS):
        message = f"{folder.database} was written by a newer Termyard."
        return Check(name="data folder", verdict="problem", message=message, remedy="Upgrade Termyard.")
    return Check(name="data folder", verdict="ok", message=str(folder.path))


def _check_server(folder: DataFolder) -> Check:
    if server := folder.running_server():
        return Check(name="server", verdict="ok", message=f"Running, as process {server.pid}.")
    return Check(name="server", verdict="note", message="Not running.", remedy="termyard serve")


def _check_login(login: Login) -> Check:
    shell = login.env.get("SHELL", "Your shell")
    if login.complete:
        return Check(name="login shell", verdict="ok", message=f"{shell} gave its environment.")
    return Check(
        name="login shell",
        verdict="problem",
        message=f"{shell} did not give its environment, so agents on its PATH may not be found.",
        remedy="In your rc files, start what waits, or what replaces the shell, only when `[ -t 0 ]` is true.",
    )


def _check_agent(agent: Agent) -> Check:
    def check(verdict: Verdict, message: str | None, remedy: str | None = None) -> Check:
        return Check(name=agent.id, verdict=verdict, message=message or "", remedy=remedy)

    if agent.availability == "missing":
        return (
            check("problem", agent.reason) if agent.is_custom else check("note", "Not installed.", agent.install_hint)
        )
    if agent.availability == "unknown":
        return check("warning", agent.reason, agent.executable and f"Run `{agent.executable} --help` to see why.")
    if agent.auth == "signed_out":
        return check("warning", agent.reason, "Use Sign in, in the page's settings.")
    if agent.models.diagnostic:
        return check("warning", agent.models.diagnostic, "It can still be launched. An upgrade of it may mend this.")
    found = " at ".join(filter(None, (agent.version, agent.executable)))
    if agent.api_key_variable:
        remedy = "To use a subscription instead, unset it, or choose an account."
        return check("note", f"{found}. It is billed to the API key in {agent.api_key_variable}.", remedy)
    return check("ok", found)


def _print(checks: list[Check]) -> None:
    console, width = Console(soft_wrap=True), max(len(check.name) for check in checks) + 2
    for check in checks:
        line = Text.assemble((check.verdict.ljust(9), STYLES[check.verdict]), check.name.ljust(width), check.message)
        console.print(Text.assemble(line, (f" → {check.remedy}" if check.remedy else "", "dim")))
