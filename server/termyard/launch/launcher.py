"""Runs the stages of every launch: resolve, probe, preflight and plan."""

import asyncio
import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from termyard.agents.accounts import join_arguments
from termyard.agents.arguments import Arguments, split_flags
from termyard.agents.backend import Backend
from termyard.agents.backends.shell.integration import integrate
from termyard.agents.registry import Registry
from termyard.launch import set_up
from termyard.launch.accounts import Account, Accounts
from termyard.launch.cache import Health
from termyard.launch.catalog import Catalog, CatalogEntry
from termyard.launch.environment import MAX_AGE_SECONDS, Environment, LoginShell
from termyard.launch.folders import find_folder
from termyard.launch.plan import Plan, is_prompt_typed, plan_arguments, plan_tools
from termyard.launch.preflight import billed_key_variable, model_options, preflight
from termyard.launch.programs import any_python
from termyard.launch.request import Launch, SetUpCommand
from termyard.launch.resolve import Installation
from termyard.model.choices import DEFAULT_ACCOUNT, Choices, ModeInForce
from termyard.model.errors import Invalid, Stale
from termyard.model.tools import ToolConnection

# A launch with no choices to check waits this long for a first probe, then trusts the CLI's name.
PROBE_WAIT_SECONDS = 4
# A user may restart an agent because its environment has changed. Those that restart together share one reading.
RESTART_MAX_AGE_SECONDS = 2


class TypedPrompt(NamedTuple):
    text: str
    files: tuple[str, ...]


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
    # The first prompt, if it can't be passed as an argument.
    prompt_to_type: TypedPrompt | None
    # The launch to plan again once the set-up command has ended.
    after_set_up: Launch | None


@dataclass(eq=False)
class Launcher:
    _registry: Registry
    _catalog: Catalog
    _accounts: Accounts
    _shell: LoginShell

    async def prepare(self, launch: Launch, env: Environment | None = None) -> PreparedLaunch:
        """Plan a launch in `env`, or else in the environment that the user's shell has in its folder."""
        entry = self._catalog.entry(launch.agent)
        definition = entry.definition
        _require_revision(entry, launch.revision)
        cwd = await asyncio.to_thread(find_folder, launch.cwd)
        if env is None:
            env = await self._environment(launch, cwd, is_shell=definition.backend.is_shell)
        entry, found, probed = await self._catalog.locate_in(entry, env)
        choices = launch.choices
        if not (choices.permission_mode or launch.sign_in) and launch.kept_mode.args is None:
            choices = choices.model_copy(update={"permission_mode": definition.options.permission_mode})
        probe = entry.cache.probe
        # Don't wait again for a CLI that hung. The picker retries it.
        if probe is None or probe.attempt.health is not Health.TIMEOUT:
            with suppress(TimeoutError):
                timeout = None if choices.permission_mode or choices.has_model_choice else PROBE_WAIT_SECONDS
                await asyncio.wait_for(self._catalog.probe(entry, probed), timeout)
        backend = entry.backend
        if launch.files:
            launch = await asyncio.to_thread(_with_files, launch, backend)
        if backend.accounts and choices.account != DEFAULT_ACCOUNT:
            self._accounts.require_readable()
        account = self._accounts.choose(definition, backend, choices.account)
        checked = await self._check(entry, probed, found.env, account, choices, resuming=launch.keeps_model)
        if account and launch.sign_in:  # In the home folder, a CLI would take the user's settings for a project's.
            cwd = self._accounts.folder_of(account)
        run = self._accounts.run(
            account, definition, backend, cwd, launch.endpoints.folder if launch.endpoints else None
        )
        env = self._with_config_folder(found.env, launch, entry, account)
        env, join = (await asyncio.to_thread(run.prepare, env), run.pin) if run else (env, join_arguments)
        servers = self._registry.config.mcp_servers
        tools = await asyncio.to_thread(plan_tools, definition, backend, launch, servers, env)
        arguments = await asyncio.to_thread(
            plan_arguments, definition, backend, entry.help, launch, checked, tools, env, cwd, join
        )
        env = env | dict(arguments.env)
        plan = Plan((*found.argv, *arguments.args), env | {"PWD": str(cwd)}, cwd, arguments.files)
        if backend.is_shell and launch.endpoints:
            argv, scripts = await asyncio.to_thread(integrate, plan.argv, env, launch.endpoints.folder)
            plan = replace(plan, argv=argv, files={**plan.files, **scripts})
        choices = choices.model_copy(update={"account": account.id if account else DEFAULT_ACCOUNT})
        after_set_up = None
        if launch.set_up and launch.endpoints:
            plan = await self._with_set_up(plan, launch.set_up, entry, launch.endpoints.folder)
            after_set_up = None if backend.is_shell else replace(launch, set_up=None, choices=choices)
        unseen_flags: Arguments = ()
        if modes := backend.modes:
            settings = await asyncio.to_thread(modes.unseen_settings, env, cwd)
            unseen_flags = (*modes.unseen_flags(arguments.args, env), *settings)
        typed = TypedPrompt(f"{launch.prompt or ''}{tools.prompt_suffix}", launch.files)
        return PreparedLaunch(
            plan=plan,
            entry=entry,
            backend=backend,
            account=account,
            choices=choices,
            mode=ModeInForce(mode=choices.permission_mode) if launch.kept_mode.args is None else launch.kept_mode,
            unseen_flags=unseen_flags,
            conversation_id=launch.conversation_id if launch.conversation_id in split_flags(arguments.args) else None,
            api_key_variable=billed_key_variable(backend, env),
            tool_connection=tools.tool_connection,
            prompt_to_type=typed if is_prompt_typed(launch, backend) else None,
            after_set_up=after_set_up,
        )

    def confirm(self, prepared: PreparedLaunch) -> None:
        """Check, just before the spawn, that the agent and the account have not changed."""
        _require_revision(self._catalog.entry(prepared.entry.definition.id), prepared.entry.cache.revision)
        self._accounts.choose(prepared.entry.definition, prepared.entry.backend, prepared.choices.account)

    async def _environment(self, launch: Launch, cwd: Path, *, is_shell: bool) -> Environment:
        if is_shell:  # It reads the rc files itself, and must not get their effects twice.
            return self._shell.initial.env
        return await self._shell.in_folder(cwd, RESTART_MAX_AGE_SECONDS if launch.resume else MAX_AGE_SECONDS)

    def _with_config_folder(
        self, env: Environment, launch: Launch, entry: CatalogEntry, account: Account | None
    ) -> Environment:
        """Overrule a folder's choice of the CLI's config folder, where that would do harm."""
        layout = entry.backend.accounts
        if not layout or layout.variable in entry.definition.options.env:
            return env
        if account:  # It links the user's settings for good, so they must not be those of one folder.
            wanted = layout.folder_in(self._shell.latest.env)
        elif launch.cli_folder and (launch.resume or launch.fork_of):  # The conversation is there.
            wanted = Path(launch.cli_folder)
        else:
            return env
        unset = {name: value for name, value in env.items() if name != layout.variable}
        fitting = (each for each in (env, unset) if layout.folder_in(each) == wanted)
        return next(fitting, env | {layout.variable: str(wanted)})

    async def _with_set_up(self, plan: Plan, first: SetUpCommand, entry: CatalogEntry, folder: Path) -> Plan:
        definition, is_shell = entry.definition, entry.backend.is_shell
        # A shell's own environment is not yet the one that its rc files make.
        env = await self._shell.in_folder(plan.cwd) | definition.options.env if is_shell else {}
        script, files = set_up.wrap(first.command, env | first.env, definition.label, folder, is_shell=is_shell)
        python = await asyncio.to_thread(any_python)
        return replace(plan, argv=(*python, *script, *plan.argv), files={**plan.files, **files})

    async def _check(
        self,
        entry: CatalogEntry,
        found: Installation,
        env: Environment,
        account: Account | None,
        choices: Choices,
        *,
        resuming: bool,
    ) -> Choices:
        def check() -> Choices:
            options = model_options(entry.definition, entry.backend, entry.help, entry.inventory(account), env)
            return preflight(entry.definition.label, entry.backend, options, choices, resuming=resuming)

        if choices.has_model_choice:
            inventory = entry.inventory(account)
            if inventory and inventory.is_shown and inventory.attempt.identity == found.identity:
                with suppress(Invalid):  # The model may be newer than the cached list.
                    return check()
            await self._catalog.discover(entry, found, account)
        return check()


def _with_files(launch: Launch, backend: Backend) -> Launch:
    """Check a prompt's files, and name them in its text if they can't be pasted. Blocking."""
    if missing := next((each for each in launch.files if not os.path.exists(each)), None):  # noqa: PTH110 (Path's raises)
        raise Invalid(f"The file {missing} is not there. Attach it again.", code="file_missing")
    if is_prompt_typed(launch, backend):
        return launch
    return replace(launch, prompt=f"{launch.prompt or ''}\n\n{shlex.join(launch.files)}".lstrip(), files=())


def _require_revision(entry: CatalogEntry, revision: int | None) -> None:
    if revision not in (None, entry.cache.revision):
        raise Stale(
            f"The config of {entry.definition.label} has changed: it is at revision {entry.cache.revision}, "
            f"not {revision}. Check your choices, and launch again."
        )
