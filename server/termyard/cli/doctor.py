"""`termyard doctor`: checks the set-up, and says how to fix each problem."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import typer
from rich.console import Console
from rich.text import Text

from termyard.agents.backend import Capability
from termyard.cli.client import Client
from termyard.cli.integrate import find_integration
from termyard.cli.settings import load_settings, other_folders
from termyard.cli.standalone import probe_agents, standalone_services
from termyard.composition import compose, profile_for
from termyard.core.container import Container
from termyard.core.product import Product
from termyard.features.agents import Agent
from termyard.host import open_files
from termyard.host.client import answers
from termyard.host.location import HostLocation
from termyard.launch.accounts import Accounts
from termyard.launch.environment import LoginEnvironment, LoginShell
from termyard.model.base import Output
from termyard.model.errors import BadUsage, Problem
from termyard.model.machines import LOCAL
from termyard.model.settings import Settings
from termyard.profile import STANDARD
from termyard.sessions.lifecycle import MAX_SESSIONS
from termyard.store.folder import DataFolder, FolderUse
from termyard.store.inspection import inspect
from termyard.store.processes import find_hosts

Verdict = Literal["ok", "note", "warning", "problem"]

ANSWER_SECONDS = 3

STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "problem": "red"}


@dataclass(frozen=True)
class Check:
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
            checks = asyncio.run(_run_checks(load_settings(**flags)))
    except Problem as problem:
        exit_code = 2 if isinstance(problem, BadUsage) else 1
        checks = [Check("set-up", "problem", str(problem), "Fix that, and run this again.")]
    report = Report(ok=all(check.verdict != "problem" for check in checks), checks=checks)
    if as_json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        _print(checks)
    raise typer.Exit(0 if report.ok else exit_code)


async def _run_checks(settings: Settings) -> list[Check]:
    product = compose(profile_for(settings), settings)
    async with standalone_services(settings) as container:
        agents, folder = await probe_agents(container), container.get(DataFolder)
        config = str(settings.config) if settings.config.exists() else f"There is none at {settings.config}."
        found = [
            *_check_data(folder, product, container.get(Accounts)),
            _check_server(folder),
            *await _check_hosts(folder),
        ]
        notices = await _check_notices(folder)
        # Of these, the running server knows more.
        reported = {check.name for check in notices if check.verdict == "problem"} & {"terminals", "accounts"}
        return [
            Check("config", "ok", config),
            *(check for check in found if check.name not in reported),
            *notices,
            *await _check_machines(folder, product),
            *_check_open_files(),
            *_check_parts(product),
            _check_login(await container.get(LoginShell).login()),
            *map(_check_agent, agents),
            *filter(None, [await _check_integration(container, agent) for agent in agents]),
        ]


def _check_data(folder: DataFolder, product: Product, accounts: Accounts) -> Iterator[Check]:
    others = other_folders(folder)
    yield Check("data folder", "ok", f"{folder.path}. {others}" if others else str(folder.path))
    if folder.use() is not FolderUse.ELSEWHERE:  # SQLite's log can't be shared between machines.
        yield from (Check(*finding) for finding in inspect(folder, product.tables))
    if accounts.damage:
        yield Check("accounts", "problem", *accounts.damage)


def _check_server(folder: DataFolder) -> Check:
    if folder.use() is FolderUse.ELSEWHERE:
        message = "The data folder is in use on another machine, or in another container."
        return Check("server", "warning", message, "Use the default data folder, or another.")
    if server := folder.server_process():
        if not folder.running_server():
            message = f"Process {server.pid} has lost its files in the data folder, so commands can't reach it."
            return Check("server", "problem", message, "It writes them again in a few seconds, if the disk has room.")
        return Check("server", "ok", f"Running, as process {server.pid}.")
    return Check("server", "note", "Not running.", "termyard serve")


async def _check_hosts(folder: DataFolder) -> list[Check]:
    """Ask the PTY hosts directly, since there may be no server."""
    location, checks = HostLocation(folder.short_path), []
    stop = "If this lasts, `termyard stop --all` ends its terminals."
    old = folder.old_host_process()
    if host := folder.host_process() or next((each for each in find_hosts(location.folder) if each != old), None):
        if not location.socket.exists():
            message = f"Process {host.pid} has lost its socket, so its terminals can't be reached."
            checks.append(Check("terminals", "problem", message, "Start the server, or restart it."))
        elif await answers(location, seconds=ANSWER_SECONDS):
            checks.append(Check("terminals", "ok", f"Their PTY host is running, as process {host.pid}."))
        else:
            remedy = f"A server that was connected to it replaces it, and keeps the programs. {stop}"
            checks.append(
                Check("terminals", "problem", f"Their PTY host, process {host.pid}, is not answering.", remedy)
            )
    if old and await answers(location.old, seconds=ANSWER_SECONDS):
        message = f"Some still run in the PTY host of an earlier version, process {old.pid}, and would end with it."
        checks.append(Check("old terminals", "note", message, "Restart those sessions when it suits you."))
    elif old:
        checks.append(Check("old terminals", "problem", f"Their PTY host, process {old.pid}, is not answering.", stop))
    return checks


async def _check_notices(folder: DataFolder) -> list[Check]:
    """Ask the running server what is wrong with it, and what it has repaired."""
    try:
        listing = await Client.as_user(folder.path).call("notice.list", {})
    except Problem:
        return []
    return [
        Check(
            each["topic"].partition(".")[0] + ("" if each["machine"] == LOCAL else f" on {each['machine']}"),
            "warning" if each["severity"] == "repaired" else "problem",
            each["message"],
            each["remedy"],
        )
        for each in listing["notices"]
    ]


async def _check_machines(folder: DataFolder, product: Product) -> list[Check]:
    """Ask the running server for the state of each remote machine."""
    if "machines" not in product.modules:
        return []
    try:
        listing = await Client.as_user(folder.path).call("machine.list", {})
    except Problem:
        remedy = "Start the server, or restart it."
        return [Check("machines", "note", "No server is connecting to them.", remedy)]
    return [
        Check(
            f"machine {each['id']}",
            "warning" if each["state"] == "offline" else "ok",
            f"{each['state'].capitalize()}. {each['reason'] or ''}".strip(),
            each["remedy"],
        )
        for each in listing["machines"]
    ]


def _check_open_files() -> Iterator[Check]:
    if (terminals := open_files.max_terminals(limit := open_files.highest_limit())) < MAX_SESSIONS:
        message = f"The hard limit of {limit} open files leaves room for only {terminals} terminals."
        remedy = "Raise the limit that `ulimit -Hn` shows to 1024 or more, and start the server again."
        yield Check("open files", "warning", message, remedy)


def _check_parts(product: Product) -> Iterator[Check]:
    """List the transports and modules that the next start would load."""
    for name, part in STANDARD.transports.items():
        verdict: Verdict = "ok" if name in product.transports else "note"
        yield Check(f"{name} transport", verdict, f"{'On' if verdict == 'ok' else 'Off'}. {part.about}.")
    off = [name for name in STANDARD.modules if name not in product.modules]
    message = f"On: {', '.join(product.modules)}." + (f" Off: {', '.join(off)}." if off else "")
    yield Check("modules", "ok", message)
    for fault in product.warnings:
        yield Check("composition", "warning", fault)


def _check_login(login: LoginEnvironment) -> Check:
    shell = login.env.get("SHELL", "Your shell")
    if login.complete:
        return Check("login shell", "ok", f"{shell} gave its environment.")
    message = f"{shell} did not give its environment, so agents on its PATH may not be found."
    remedy = "In your rc files, guard commands that wait or exit with `[ -t 0 ]`."
    return Check("login shell", "problem", message, remedy)


def _check_agent(agent: Agent) -> Check:
    def check(verdict: Verdict, message: str | None, remedy: str | None = None) -> Check:
        return Check(agent.id, verdict, message or "", remedy)

    if agent.availability == "missing" and agent.is_custom:
        return check("problem", agent.reason)
    if agent.availability == "missing":
        return check("note", "Not installed.", agent.install_hint)
    if agent.availability == "unknown":
        return check("warning", agent.reason, agent.executable and f"Run `{agent.executable} --help` to see why.")
    if agent.auth == "signed_out":
        return check("warning", agent.reason, "Use Sign in, in the page's settings.")
    if agent.models.diagnostic:
        return check("warning", agent.models.diagnostic, "It can still be launched. Upgrading it may fix this.")
    found = " at ".join(filter(None, (agent.version, agent.executable)))
    if agent.api_key_variable:
        remedy = "To use a subscription instead, unset it, or choose an account."
        return check("note", f"{found}. It is billed to the API key in {agent.api_key_variable}.", remedy)
    return check("ok", found)


async def _check_integration(container: Container, agent: Agent) -> Check | None:
    if agent.availability == "missing" or Capability.INTEGRATION not in agent.capabilities:
        return None
    name, integration = f"{agent.id} integration", await find_integration(container, agent.id)
    if not integration or integration.is_current():
        return Check(name, "ok", "Integrated.")
    remedy, backend = f"termyard integrate {agent.id}", integration.backend
    if integration.own_files():
        return Check(name, "warning", "Its files are out of date, or incomplete.", remedy)
    if backend.titles or backend.report_name:
        return Check(name, "note", "Not integrated, so it has a status but no MCP servers.", remedy)
    return Check(name, "warning", "Not integrated, so it has no status.", remedy)


def _print(checks: list[Check]) -> None:
    console, width = Console(soft_wrap=True), max(len(check.name) for check in checks) + 2
    for check in checks:
        line = Text.assemble((check.verdict.ljust(9), STYLES[check.verdict]), check.name.ljust(width), check.message)
        console.print(Text.assemble(line, (f" → {check.remedy}" if check.remedy else "", "dim")))
