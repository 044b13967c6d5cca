"""`termyard run`: execs an agent in the current terminal, after the usual launch checks."""

import asyncio
import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import psutil
import typer

from termyard.cli.standalone import standalone_services
from termyard.launch.accounts import Accounts
from termyard.launch.launcher import Launcher, PreparedLaunch
from termyard.launch.request import Launch, ServerEndpoints
from termyard.launch.variables import terminal_environment
from termyard.model.errors import BadUsage, Invalid
from termyard.model.redaction import MASK, redact_arguments, redact_variables
from termyard.model.settings import Settings
from termyard.store.files import write_private
from termyard.store.folder import DataFolder


def run_agent(settings: Settings, launch: Launch, *, dry_run: bool) -> None:
    runs = DataFolder(settings.data_dir).runs
    try:
        prepared = asyncio.run(_prepare(settings, replace(launch, endpoints=ServerEndpoints(runs / str(os.getpid())))))
    except Invalid as problem:
        raise problem if problem.code == "agent_missing" else BadUsage(str(problem)) from None
    plan = prepared.plan
    if prepared.tool_connection and prepared.tool_connection.remedy:
        typer.echo(f"termyard: The agent gets no [mcp_servers]. {prepared.tool_connection.remedy}", err=True)
    own, env = prepared.entry.definition.options.env, plan.env
    if dry_run:
        changed = {name: value for name, value in env.items() if os.environ.get(name) != value}
        shown = {
            "argv": redact_arguments(plan.argv, {**os.environ, **env}),
            "cwd": str(plan.cwd),
            "env": redact_variables(changed, env) | dict.fromkeys(own.keys() & changed.keys(), MASK),
            "unset": sorted(os.environ.keys() - env.keys()),
            "files": [str(path) for path in plan.files],
            "account": prepared.account and prepared.account.label,
            "api_key_variable": prepared.api_key_variable,
        }
        typer.echo(json.dumps(shown, indent=2))
        return
    _clear_ended(runs)
    for path, text in plan.files.items():
        runs.mkdir(mode=0o700, exist_ok=True)
        write_private(path, text)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and an exec would pass that on.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(plan.argv[0], plan.argv, env)
    except OSError as error:
        raise Invalid(f"Could not start {plan.argv[0]}: {error.strerror}.") from None


def _clear_ended(runs: Path) -> None:
    """Delete the folders of earlier runs, which can't clean up after an exec. Each is named by its pid."""
    for folder in runs.glob("*"):
        if folder.name.isdecimal() and not psutil.pid_exists(int(folder.name)):
            shutil.rmtree(folder, ignore_errors=True)


async def _prepare(settings: Settings, launch: Launch) -> PreparedLaunch:
    async with standalone_services(settings) as services:
        launcher = services.get(Launcher)
        prepared = await launcher.prepare(launch, terminal_environment(os.environ))
        launcher.confirm(prepared)
        if prepared.account:
            services.get(Accounts).lock(prepared.account)
        return prepared
