"""An agent's definition: a backend plus the user's options, narrowed to what the CLI's help shows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from termyard.agents.arguments import Arguments, fill
from termyard.agents.backend import GENERIC_BACKEND, Backend
from termyard.agents.help import Help
from termyard.model.config import PROMPT_PLACEHOLDER, AgentOptions

# Below this score, the help is a wrapper's own, and says nothing about the CLI.
MIN_MATCH_SCORE = 0.5

read_help = lru_cache(maxsize=64)(Help)


@dataclass(frozen=True)
class Definition:
    id: str
    backend: Backend
    alternatives: tuple[Backend, ...]
    options: AgentOptions
    is_custom: bool

    @property
    def label(self) -> str:
        return self.options.label or (self.id if self.is_custom else self.backend.label)

    @property
    def base(self) -> str | None:
        return self.backend.id if self.is_custom and self.backend is not GENERIC_BACKEND else None

    @property
    def has_own_command(self) -> bool:
        return self.is_custom or self.options.command is not None

    @property
    def can_be_probed(self) -> bool:
        """Whether `--help` is safe to run. An unknown program's `args`, as in `bash -c ...`, may start real work."""
        return not (self.backend.is_shell or (self.backend is GENERIC_BACKEND and self.options.args))

    @property
    def install_hint(self) -> str:
        if self.base and not self.options.command:
            return f"Install {self.backend.label} with `{self.backend.install_hint}`, or set `command`."
        return GENERIC_BACKEND.install_hint if self.has_own_command else self.backend.install_hint

    @property
    def commands(self) -> dict[str, Backend]:
        """The executables to look for, in order, each with its backend."""
        if self.has_own_command:
            names = [self.options.command] if self.options.command else [self.id, *self.backend.commands]
            return dict.fromkeys(names, self.backend)
        return {command: backend for backend in (self.backend, *self.alternatives) for command in backend.commands}

    @property
    def fingerprint(self) -> str:
        """A hash of everything that can change a probe's result."""
        parts = [self.backend.id, self.options.command, self.options.args, sorted(self.options.env.items())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def backend_for(self, command: str | None, help_text: str) -> Backend:
        """Return the backend that fits the help, or the one for `command` if there is no help."""
        backend, help = self.commands.get(command or "", self.backend), read_help(help_text)
        is_wrapper = self.has_own_command and match_score(backend, help) < MIN_MATCH_SCORE
        if help.is_readable and not is_wrapper and backend is not GENERIC_BACKEND:
            chosen = choose_backend([backend, self.backend, *self.alternatives], help)
            backend = narrow_to_help(chosen, help) if chosen else replace(GENERIC_BACKEND, prompt_args=None)
        if backend.is_shell and (self.has_own_command or self.options.args):
            backend = replace(backend, args=())
        if (prompt_args := self.options.prompt_args) is not None:
            template = tuple(arg.replace(PROMPT_PLACEHOLDER, "{}") for arg in prompt_args)
            backend = replace(backend, prompt_args=template or None)
        return backend


def match_score(backend: Backend, help: Help) -> float:
    """Return the share of the backend's flags that the help confirms, from 0 to 1."""
    templates = [backend.model_args, backend.effort_args, backend.resume_args, *backend.permission_args.values()]
    templates += [part.needs for part in (backend.discovery, backend.hooks) if part]
    passed = [template for template in templates if template]
    return sum(map(help.confirms, passed)) / len(passed) if passed else 1


def choose_backend(candidates: Sequence[Backend], help: Help) -> Backend | None:
    """Return the first best match, or None for a program that only shares their name."""
    best = max(candidates, key=lambda backend: match_score(backend, help))
    return best if match_score(best, help) else None


def narrow_to_help(backend: Backend, help: Help) -> Backend:
    """Drop whatever this version of the CLI lacks."""

    def confirmed(args: Arguments | None) -> Arguments | None:
        return args if args is not None and help.confirms(args) else None

    def values(template: Arguments | None, known: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(value for value in known if template and _takes(help, template, value))

    spellings = [*backend.older_permission_args.items(), *backend.permission_args.items()]
    modes = {mode: args for mode, args in spellings if help.confirms(args)}
    login_args = backend.login_args
    return replace(
        backend,
        args=confirmed(backend.args) or (),
        permission_args={mode: modes[mode] for mode in backend.permission_args if mode in modes},
        model_args=confirmed(backend.model_args),
        effort_args=confirmed(backend.effort_args),
        efforts=values(backend.effort_args, backend.efforts),
        tier_args=confirmed(backend.tier_args),
        context_args=confirmed(backend.context_args),
        context_windows=values(backend.context_args, backend.context_windows),
        prompt_args=confirmed(backend.prompt_args),
        new_conversation_args=confirmed(backend.new_conversation_args),
        resume_args=confirmed(backend.resume_args),
        fork_args=confirmed(backend.fork_args),
        resuming=replace(backend.resuming, folder_args=confirmed(backend.resuming.folder_args)),
        title_args=confirmed(backend.title_args),
        instruction_args=confirmed(backend.instruction_args),
        # The main help shows only a subcommand's name. Without it, the CLI asks for a login when it starts.
        login_args=login_args if not login_args or help.confirms(login_args[:1]) else (),
        hooks=backend.hooks if backend.hooks and help.confirms(backend.hooks.needs) else None,
        mcp=backend.mcp if backend.mcp and help.confirms(backend.mcp.needs) else None,
        # To a CLI that lacks the command, `models` would be a prompt.
        discovery=backend.discovery if backend.discovery and help.confirms(backend.discovery.needs) else None,
    )


def _takes(help: Help, template: Arguments, value: str) -> bool:
    # The help doesn't list settings, as in `-c key=value`, among a flag's values.
    return help.confirms(fill(template, value) if "{}" in template else template)
