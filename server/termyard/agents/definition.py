"""An agent as the user has it: a backend, with what the config file adds."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import lru_cache

from termyard.agents.adapt import choose_backend, narrow, share_confirmed
from termyard.agents.backend import PLAIN, Backend
from termyard.agents.help import Help
from termyard.model.config import PROMPT_PLACEHOLDER, AgentOptions

# Below this, the help is a wrapper's own, and says nothing of the CLI that the wrapper runs.
OWN_HELP_SHARE = 0.5

read_help = lru_cache(maxsize=64)(Help)


@dataclass(frozen=True)
class Definition:
    id: str
    backend: Backend
    stand_ins: tuple[Backend, ...]
    options: AgentOptions
    is_custom: bool

    @property
    def label(self) -> str:
        return self.options.label or (self.id if self.is_custom else self.backend.label)

    @property
    def base(self) -> str | None:
        return self.backend.id if self.is_custom and self.backend is not PLAIN else None

    @property
    def has_own_command(self) -> bool:
        return self.is_custom or self.options.command is not None

    @property
    def can_be_probed(self) -> bool:
        """An unknown program's own arguments, as in `bash -c ...`, may set it to work whatever follows them."""
        return not (self.backend.is_shell or (self.backend is PLAIN and self.options.args))

    @property
    def install_hint(self) -> str:
        return PLAIN.install_hint if self.has_own_command else self.backend.install_hint

    @property
    def commands(self) -> dict[str, Backend]:
        """What to look for, in order, with the backend that each name suggests."""
        if self.has_own_command:
            return {self.options.command or self.id: self.backend}
        return {command: backend for backend in (self.backend, *self.stand_ins) for command in backend.commands}

    @property
    def fingerprint(self) -> str:
        """Of all that can change what a probe finds."""
        parts = [self.backend.id, self.options.command, self.options.args, sorted(self.options.env.items())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def adapter(self, command: str | None, help_text: str) -> Backend:
        """The backend for what was found as `command`. Without a help to go by, that name is all we have."""
        backend, help = self.commands.get(command or "", self.backend), read_help(help_text)
        is_wrapper = self.has_own_command and share_confirmed(backend, help) < OWN_HELP_SHARE
        if help.is_readable and not is_wrapper and backend is not PLAIN:
            chosen = choose_backend([backend, self.backend, *self.stand_ins], help)
            backend = narrow(chosen, help) if chosen else replace(PLAIN, prompt_args=None)
        if backend.is_shell and (self.has_own_command or self.options.args):
            backend = replace(backend, args=())
        if (prompt_args := self.options.prompt_args) is not None:
            template = tuple(arg.replace(PROMPT_PLACEHOLDER, "{}") for arg in prompt_args)
            backend = replace(backend, prompt_args=template or None)
        return backend
