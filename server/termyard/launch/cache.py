"""Caches each agent's location, help and models in files that the server and commands share. Blocking."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from termyard.agents.models import Model
from termyard.store.files import write_private

HIDE_AFTER = timedelta(days=7)
PRUNE_AFTER = timedelta(days=30)
FIRST_RETRY = timedelta(minutes=1)
SLOWEST_RETRY = timedelta(minutes=30)
MAX_MODELS = 1000
MAX_HELP_LENGTH = 200_000
MAX_FILE_BYTES = 8 * 1024 * 1024


def now() -> datetime:
    return datetime.now(UTC)


class Health(StrEnum):
    OK = "ok"
    TIMEOUT = "timeout"
    FAILED = "failed"


class LastRun(BaseModel):
    """The result of the last run of a CLI."""

    identity: str
    at: AwareDatetime = Field(default_factory=now)
    health: Health = Health.OK
    diagnostic: str | None = Field(default=None, max_length=1000)
    failures: int = 0

    def is_valid_for(self, identity: str, lifetime: timedelta) -> bool:
        if self.failures:
            lifetime = min(FIRST_RETRY * 2 ** min(self.failures - 1, 10), SLOWEST_RETRY)
        return identity == self.identity and timedelta() <= now() - self.at < lifetime


class Probe(BaseModel):
    attempt: LastRun
    version: str | None = Field(default=None, max_length=100)
    help: str = Field(default="", max_length=MAX_HELP_LENGTH)


class ModelInventory(BaseModel):
    """One account's models, from the last run that listed any."""

    attempt: LastRun
    signed_in: bool | None = None
    models: list[Model] = Field(default=[], max_length=MAX_MODELS)
    listed_at: AwareDatetime | None = None

    @property
    def is_shown(self) -> bool:
        return self.listed_at is not None and now() - self.listed_at < HIDE_AFTER


class Location(BaseModel):
    command: str | None = None
    executable: str | None = None
    absence: str | None = None
    # False if the login PATH could not be read, so a missing agent may be installed.
    is_certain: bool = True


class AgentCache(BaseModel):
    agent: str
    fingerprint: str
    revision: int = 1
    location: Location | None = None
    probe: Probe | None = None
    inventories: dict[str, ModelInventory] = {}  # By account.

    def prune(self) -> None:
        for account, inventory in list(self.inventories.items()):
            if now() - (inventory.listed_at or inventory.attempt.at) > PRUNE_AFTER:
                del self.inventories[account]


def load_caches(folder: Path) -> dict[str, AgentCache]:
    caches = {}
    for path in folder.glob("*.json"):
        with suppress(OSError, ValidationError), path.open("rb") as file:  # A damaged file is rebuilt.
            cache = AgentCache.model_validate_json(file.read(MAX_FILE_BYTES))
            stored = len(cache.inventories)
            cache.prune()
            caches[cache.agent] = cache
            if len(cache.inventories) < stored:
                save_cache(folder, cache.agent, cache.model_dump_json())
    return caches


def save_cache(folder: Path, agent: str, text: str) -> None:
    # The digest keeps `Work` and `work` apart on a case-insensitive disk.
    write_private(folder / f"{agent}-{hashlib.sha256(agent.encode()).hexdigest()[:8]}.json", text)
