"""`termyard agents`: lists the agents with their versions, models and modes."""

import asyncio

import typer
from rich.console import Console
from rich.table import Table

from termyard.cli.standalone import probe_agents, standalone_services
from termyard.features.agents import Agent, Agents
from termyard.model.settings import Settings

STYLES = {"available": "", "unknown": "yellow", "missing": "dim"}


def list_agents(settings: Settings, *, as_json: bool) -> None:
    with Console(stderr=True).status("Asking each agent what it offers…"):
        agents = asyncio.run(_probe_all(settings))
    if as_json:
        typer.echo(Agents(agents=agents).model_dump_json(indent=2))
        return
    table = Table("Agent", "State", "Version", "Models", "Permission modes", box=None, pad_edge=False)
    for agent in agents:
        is_there = agent.availability != "missing"
        details = (agent.version or "", _models_of(agent), ", ".join(agent.permission_modes)) if is_there else ()
        table.add_row(agent.id, agent.availability, *details, style=STYLES[agent.availability])
    console = Console(markup=False, highlight=False)
    console.print(table)
    for agent in agents:
        if agent.reason and agent.availability != "missing":
            console.print(f"{agent.id}: {agent.reason}", soft_wrap=True)
    if any(agent.availability == "missing" for agent in agents):
        console.print("`termyard doctor` says how to install those that are missing.")


async def _probe_all(settings: Settings) -> list[Agent]:
    async with standalone_services(settings) as services:
        return await probe_agents(services)


def _models_of(agent: Agent) -> str:
    count, source = len(agent.models.items), agent.models.source
    return "" if not count else f"{count} (fallback)" if source == "fallback" else str(count)
