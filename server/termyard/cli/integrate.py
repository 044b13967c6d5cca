"""`termyard integrate`: installs or removes Termyard's files in an agent's config folder."""

import typer

from termyard.agents.backend import Capability
from termyard.agents.registry import Registry
from termyard.cli.standalone import standalone_services
from termyard.core.container import Container
from termyard.launch.accounts import Accounts
from termyard.launch.environment import LoginShell
from termyard.launch.integration import Integration
from termyard.model.errors import BadUsage, Invalid
from termyard.model.settings import Settings
from termyard.model.tools import OWN_SERVER
from termyard.store.folder import DataFolder

LOGIN_WARNING = "Your login shell did not give its environment, so a folder set in its rc files was missed."


async def find_integration(container: Container, name: str) -> Integration | None:
    """Return an agent's integration, or None if it needs none."""
    definition, folder = container.get(Registry).get(name), container.get(DataFolder)
    backend = definition.backend
    if Capability.INTEGRATION not in backend.capabilities:
        return None
    env = (await container.get(LoginShell).login()).env | definition.options.env
    accounts = [each.id for each in container.get(Accounts).saved.accounts if each.backend == backend.id]
    servers = [OWN_SERVER, *container.get(Registry).config.mcp_servers]
    return Integration(
        backend, env, servers, [folder.accounts / id for id in accounts], folder.path / "integrations.json"
    )


async def integrate_agent(settings: Settings, name: str, *, remove: bool) -> None:
    async with standalone_services(settings) as container:
        try:
            definition = container.get(Registry).get(name)
        except Invalid as problem:
            raise BadUsage(str(problem)) from None
        label, backend = definition.label, definition.backend
        if not (integration := await find_integration(container, name)):
            has_status = backend.hooks or backend.report_name or backend.titles
            why = "it gives its status with no set-up" if has_status else "Termyard has no hooks for it"
            typer.echo(f"{label} needs no integration: {why}.")
            return
        if not container.get(LoginShell).latest.complete:
            typer.echo(LOGIN_WARNING, err=True)
        (_remove if remove else _install)(integration, label)


def _install(integration: Integration, label: str) -> None:
    if integration.is_current():
        typer.echo(f"{label} is integrated already, by {', '.join(map(str, integration.files))}.")
        return
    for path in integration.install():
        typer.echo(f"Wrote {path}")
    typer.echo(f"{label} is integrated from its next start. These files do nothing outside Termyard's terminals.")
    if not integration.backend.is_verified:
        typer.echo(f"They have not been tested with a real {label}.")


def _remove(integration: Integration, label: str) -> None:
    was_integrated = bool(integration.own_files())
    for path in integration.remove():
        typer.echo(f"Removed {path}")
    for path in integration.foreign_files():
        typer.echo(f"Left {path}, which is not Termyard's.")
    typer.echo(f"{label} is no longer integrated." if was_integrated else f"{label} was not integrated.")
