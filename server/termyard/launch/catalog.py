"""Keeps each agent's cache current, and runs a CLI only when its entry has expired."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple

from termyard.agents.backend import Backend
from termyard.agents.definition import Definition, read_help
from termyard.agents.help import Help
from termyard.agents.registry import Registry
from termyard.launch.accounts import Account, Accounts, log_out
from termyard.launch.cache import AgentCache, Health, Location, ModelInventory, load_caches, save_cache
from termyard.launch.environment import Environment, LoginShell
from termyard.launch.folders import printable
from termyard.launch.probe import Prober, ProbeTarget
from termyard.launch.resolve import Installation, resolve
from termyard.model.choices import DEFAULT_ACCOUNT
from termyard.model.errors import Invalid
from termyard.store.folder import DataFolder

log = logging.getLogger(__name__)

# An unchanged executable may be a shim for something that has changed.
PROBE_LIFETIME = timedelta(days=1)
LIST_LIFETIME = timedelta(minutes=10)
MAX_OTHER_BUILDS = 32


@dataclass(frozen=True)
class CatalogEntry:
    """One revision of an agent. A config edit makes a new entry, so late results are dropped."""

    definition: Definition
    cache: AgentCache

    @property
    def help(self) -> Help:
        return read_help(self._help_text, self.cache.probe.version if self.cache.probe else None)

    @property
    def backend(self) -> Backend:
        location = self.cache.location
        return self.definition.backend_for(location.command if location else None, self._help_text)

    def inventory(self, account: Account | None) -> ModelInventory | None:
        return self.cache.inventories.get(_account_key(account))

    @property
    def _help_text(self) -> str:
        return self.cache.probe.help if self.cache.probe else ""


class FolderInstallation(NamedTuple):
    entry: CatalogEntry
    found: Installation
    # The same build, in the environment for its probes. One folder's variables must not shape what all folders share.
    probed: Installation


class Catalog:
    """Locates and probes agents, lists their models, and caches the results."""

    def __init__(self, registry: Registry, shell: LoginShell, accounts: Accounts, folder: DataFolder) -> None:
        self._registry = registry
        self._shell = shell
        self._accounts = accounts
        self._folder = folder.catalog
        self._caches = load_caches(folder.catalog)
        # The builds that only some folders have on their PATH, by agent, revision and identity.
        self._other_builds: dict[tuple[str, int, str], AgentCache] = {}
        self._prober = Prober(folder.catalog / "empty")
        self._runs: dict[tuple[object, ...], asyncio.Task[None]] = {}
        self._saving = asyncio.Lock()
        # Set after each change, for whoever tells the clients.
        self.changed = asyncio.Event()

    def entry(self, agent: str) -> CatalogEntry:
        definition = self._registry.get(agent)
        last = self._caches.get(definition.id)
        if last is None or last.fingerprint != definition.fingerprint:
            revision = last.revision + 1 if last else 1
            self._caches[definition.id] = AgentCache(
                agent=definition.id, fingerprint=definition.fingerprint, revision=revision
            )
        return CatalogEntry(definition, self._caches[definition.id])

    def is_refreshing(self, entry: CatalogEntry) -> bool:
        return any(key[:2] == (entry.cache.agent, entry.cache.revision) for key in self._runs)

    async def locate(self, entry: CatalogEntry) -> Installation:
        definition = entry.definition
        # A shell reads the rc files itself, and must not get their effects twice.
        login = self._shell.initial if definition.backend.is_shell else await self._shell.current_login()
        try:
            found = await asyncio.to_thread(resolve, definition, login.env | definition.options.env)
        except Invalid as error:
            await self._set_location(entry, Location(absence=str(error), is_certain=login.complete))
            raise
        if (probe := entry.cache.probe) and probe.attempt.identity != found.identity:
            entry.cache.probe = None  # Another build has other flags.
        await self._set_location(entry, Location(command=found.command, executable=printable(str(found.executable))))
        return found

    async def locate_in(self, entry: CatalogEntry, env: Environment) -> FolderInstallation:
        """Find the agent on a folder's PATH. If that has another build, its flags and models are cached apart."""
        definition, usual = entry.definition, None
        with suppress(Invalid):
            usual = await self.locate(entry)
        login_path = self._shell.latest.env["PATH"]
        found = await asyncio.to_thread(resolve, definition, env | definition.options.env, login_path)
        if usual and usual.identity == found.identity:
            return FolderInstallation(entry, found, probed=usual)
        key = (definition.id, entry.cache.revision, found.identity)
        location = Location(command=found.command, executable=printable(str(found.executable)))
        blank: dict[str, object] = {"location": location, "probe": None, "inventories": {}}
        cache = self._other_builds.setdefault(key, entry.cache.model_copy(update=blank))
        if len(self._other_builds) > MAX_OTHER_BUILDS:
            del self._other_builds[next(iter(self._other_builds))]
        return FolderInstallation(CatalogEntry(definition, cache), found, probed=found)

    async def probe(self, entry: CatalogEntry, found: Installation, *, retry: bool = False) -> None:
        """Read the CLI's help and version unless they are cached. `retry` skips the back-off."""
        last = entry.cache.probe
        is_fresh = last and last.attempt.is_valid_for(found.identity, PROBE_LIFETIME)
        if entry.definition.can_be_probed and (not is_fresh or (retry and last and last.attempt.failures)):
            await self._once(entry, ("probe", found.identity), lambda: self._probe(entry, found))

    async def discover(
        self, entry: CatalogEntry, found: Installation, account: Account | None, *, force: bool = False
    ) -> None:
        last, probe = entry.inventory(account), entry.cache.probe
        # Without its help, we can't know how it would treat our arguments.
        can_ask = entry.backend.discovery and probe and (probe.attempt.health is Health.OK or probe.help)
        if can_ask and (force or not (last and last.attempt.is_valid_for(found.identity, LIST_LIFETIME))):
            key = ("discover", found.identity, _account_key(account))
            await self._once(entry, key, lambda: self._discover(entry, found, account))

    async def refresh(
        self,
        entry: CatalogEntry,
        account_name: str | None = None,
        *,
        force: bool = False,
        env: Environment | None = None,
    ) -> None:
        """Probe the agent and list its models. With a folder's `env`, do so for the build on its PATH."""
        try:
            if env:
                entry, _, found = await self.locate_in(entry, env)
            else:
                found = await self.locate(entry)
        except Invalid:
            return
        await self.probe(entry, found, retry=force)
        account = self._accounts.choose(entry.definition, entry.backend, account_name)
        await self.discover(entry, found, account, force=force)

    async def log_out(self, account: Account) -> None:
        """Try to log out. Failures are only logged, so that the account can still be deleted."""
        others = [each for each in self._registry if each.id != account.agent]
        candidates = [self.entry(each.id) for each in (self._registry.find(account.agent), *others) if each]
        fault: str | None = "Its CLI is not installed."
        for entry in candidates:
            if entry.backend.id == account.backend and (layout := entry.backend.accounts):
                try:
                    target = _probe_target(entry, await self.locate(entry))
                    fault = await log_out(layout, self._accounts.folder_of(account), target.argv, target.env)
                    break
                except (Invalid, OSError) as error:
                    fault = str(error)
        if fault:
            log.warning("The account %r is deleted without its CLI's logout. %s", account.label, fault)

    async def forget_account(self, account: Account) -> None:
        for cache in list(self._caches.values()):
            if cache.inventories.pop(account.id, None):
                await self._save(cache.agent)

    async def close(self) -> None:
        """Cancel the running probes."""
        for run in self._runs.values():
            run.cancel()
        await asyncio.gather(*self._runs.values(), return_exceptions=True)

    async def _probe(self, entry: CatalogEntry, found: Installation) -> None:
        target, help_args = _probe_target(entry, found), entry.definition.backend.help_args
        entry.cache.probe = await self._prober.probe(target, help_args, entry.cache.probe)

    async def _discover(self, entry: CatalogEntry, found: Installation, account: Account | None) -> None:
        backend, target = entry.backend, _probe_target(entry, found)
        if run := self._accounts.run(account, entry.definition, backend, self._prober.cwd):
            try:
                argv, env = await asyncio.to_thread(run.unattended, target.argv, target.env)
            except (Invalid, OSError) as error:
                log.warning("Could not list an account's models for %s: %s", entry.definition.label, error)
                return
            target = replace(target, argv=argv, env=env)
        if backend.discovery:
            inventory = await self._prober.discover(target, backend.discovery, entry.inventory(account))
            entry.cache.inventories[_account_key(account)] = inventory

    async def _once(
        self, entry: CatalogEntry, what: tuple[str, ...], work: Callable[[], Coroutine[None, None, None]]
    ) -> None:
        """Share one run of `work` among concurrent callers. It continues if they cancel."""
        key = (entry.cache.agent, entry.cache.revision, *what)

        async def run() -> None:
            try:
                await work()
                await self._save(entry.cache.agent)
            finally:
                del self._runs[key]
                self.changed.set()

        if key not in self._runs:
            self._runs[key] = asyncio.create_task(run())
        await asyncio.shield(self._runs[key])

    async def _set_location(self, entry: CatalogEntry, location: Location) -> None:
        if entry.cache.location != location:
            entry.cache.location = location
            await self._save(entry.cache.agent)
            self.changed.set()

    async def _save(self, agent: str) -> None:
        async with self._saving:
            cache = self._caches[agent]
            cache.prune()
            try:
                await asyncio.to_thread(save_cache, self._folder, agent, cache.model_dump_json())
            except OSError as error:
                log.warning("Could not save the cache of %s: %s", agent, error)


def _probe_target(entry: CatalogEntry, found: Installation) -> ProbeTarget:
    options = entry.definition.options
    return ProbeTarget((*found.argv, *options.args), found.env, found.identity, options.env)


def _account_key(account: Account | None) -> str:
    return account.id if account else DEFAULT_ACCOUNT
