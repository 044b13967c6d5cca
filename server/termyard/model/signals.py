"""The few things that hooks, terminal reports and processes can tell us. Each source is translated into these."""

from dataclasses import dataclass
from datetime import datetime

from termyard.model.status import RequestKind, Source, State


@dataclass(frozen=True)
class Started:
    """A new process runs in the terminal."""


@dataclass(frozen=True)
class Exited:
    pass


@dataclass(frozen=True)
class Declared:
    """The program has stated its whole state, which replaces what we knew."""

    state: State
    kind: RequestKind | None = None


@dataclass(frozen=True)
class Ready:
    """The agent has started up. A turn may already be under way."""


@dataclass(frozen=True)
class Prompted:
    """A turn has begun."""


@dataclass(frozen=True)
class Progressed:
    """The turn goes on. `settles` is the key of a request that this step shows to be answered."""

    settles: str | None = None


@dataclass(frozen=True)
class Asked:
    """A request has opened. Its `key` recognises it in later events, where the source gives one."""

    kind: RequestKind
    key: str | None = None


@dataclass(frozen=True)
class Withdrawn:
    """A request has closed, which says nothing about the turn."""

    key: str


Fact = Started | Exited | Declared | Ready | Prompted | Progressed | Asked | Withdrawn


@dataclass(frozen=True)
class Signal:
    fact: Fact
    source: Source
    at: datetime
    detail: str = ""  # In the program's own words.
    turn: str | None = None
