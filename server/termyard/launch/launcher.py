"""Runs the stages of every launch: resolve, probe, preflight and plan."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from termyard.agents.accounts import join_arguments
from termyard.agents.arguments import Arguments, split_flags
from termyard.agents.backend import Backend
from termyard.agents.registry import Registry
from termyard.launch import set_up
from termyard.launch.accounts import Account, Accounts
from termyard.launch.cache import Health
from termyard.launch.catalog import Catalog, CatalogEntry
from termyard.launch.folders import find_folder
from termyard.launch.plan import Plan, plan_arguments, plan_tools
from termyard.launch.preflight import billed_key_variable, model_options, preflight
from termyard.launch.request import Launch
from termyard.launch.resolve import Installation
from termyard.model.choices import DEFAULT_ACCOUNT, Choices, ModeInForce
from termyard.model.errors import Invalid, Stale
from termyard.model.tools import ToolConnection

# A launch with no choices to check waits this long for a first probe, then trusts the CLI's name.
PROBE_WAIT_SECONDS = 4


@dataclass(frozen=True)
class PreparedLaunch:
    plan: Plan
    entry: CatalogEntry
    backend: Backend
    account: Account | None
    # These include the agent's defaults, so that a restart repeats them.
    choices: Choices
    mode: ModeInForce
    # See `ModeSpec.unseen_flags`.
    unseen_flags: Arguments
    conversation_id: str | None
    api_key_variable: str | None
    tool_connection: ToolConnection | None


@dataclass(eq=False)
class Launcher:
    _registry: Registry
    _catalog: Catalog
    _accounts: Accounts

    async def prepare(self, launch: Launch) -> PreparedLaunch:
        entry = self._catalog.entry(launch.agent)
        definition = entry.definition
        _require_revision(entry, launch.revision)
        cwd = await asyncio.to_thread(find_folder, launch.cwd)
        found = await self._catalog.locate(entry)
        choices = launch.choices
        if not (choices.permission_mode or launch.sign_in) and launch.kept_mode.args is None:
            choices = choices.model_copy(update={"permission_mode": definition.options.permission_mode})
        probe = entry.cache.probe
        # Don't wait again for a CLI that hung. The picker retries it.
        if probe is None or probe.attempt.health is not Health.TIMEOUT:
            with suppress(TimeoutError):
                timeout = None if choices.permission_mode or choices.has_model_choice else PROBE_WAIT_SECONDS
                await asyncio.wait_for(self._catalog.probe(entry, found), timeout)
        backend = entry.backend
        account = self._accounts.choose(definition, backend, choices.account)
        checked = await self._check(entry, found, account, choices, resuming=launch.keeps_model)
        servers = self._registry.config.mcp_servers
        tools = await asyncio.to_thread(plan_tools, definition, backend, launch, servers, found.env)
        if account and launch.sign_in:  # In the home folder, a CLI would take the user's settings for a project's.
            cwd = self._accounts.folder_of(account)
        run = self._accounts.run(
            account, definition, backend, cwd, launch.endpoints.folder if launch.endpoints else None
        )
        env, join = (await asyncio.to_thread(run.prepare, found.env), run.pin) if run else (found.env, join_arguments)
        arguments = await asyncio.to_thread(
            plan_arguments, definition, backend, entry.help, launch, checked, tools, env, cwd, join
        )
        env = env | dict(arguments.env)
        argv = (str(found.executable), *arguments.args)
        if first := launch.set_up:
            argv = set_up.wrap(argv, first.command, first.env, definition.label, is_shell=backend.is_shell)
        return PreparedLaunch(
            plan=Plan(argv, env | {"PWD": str(cwd)}, cwd, arguments.files),
            entry=entry,
            backend=backend,
            account=account,
            choices=choices.model_copy(update={"account": account.id if account else DEFAULT_ACCOUNT}),
            mode=ModeInForce(mode=choices.permission_mode) if launch.kept_mode.args is None else launch.kept_mode,
            unseen_flags=backend.modes.unseen_flags(arguments.args, env) if backend.modes else (),
            conversation_id=launch.conversation_id if launch.conversation_id in split_flags(arguments.args) else None,
            api_key_variable=billed_key_variable(backend, env),
            tool_connection=tools.tool_connection,
        )

    def confirm(self, prepared: PreparedLaunch) -> None:
        """Check, just before the spawn, that the agent and the account have not changed."""
        _require_revision(self._catalog.entry(prepared.entry.definition.id), prepared.entry.cache.revision)
        self._accounts.choose(prepared.entry.definition, prepared.entry.backend, prepared.choices.account)

    async def _check(
        self, entry: CatalogEntry, found: Installation, account: Account | None, choices: Choices, *, resuming: bool
    ) -> Choices:
        def check() -> Choices:
            options = model_options(entry.definition, entry.backend, entry.help, entry.inventory(account), found.env)
            return preflight(entry.definition.label, entry.backend, options, choices, resuming=resuming)

        if choices.has_model_choice:
            inventory = entry.inventory(account)
            if inventory and inventory.is_shown and inventory.attempt.identity == found.identity:
                with suppress(Invalid):  # The model may be newer than the cached list.
                    return check()
            await self._catalog.discover(entry, found, account)
        return check()


def _require_revision(entry: CatalogEntry, revision: int | None) -> None:
    if revision not in (None, entry.cache.revision):
        raise Stale(
            f"The config of {entry.definition.label} has changed: it is at revision {entry.cache.revision}, "
            f"not {revision}. Check your choices, and launch again."
        )
