"""A plan is all that is needed to exec an agent. Making one touches nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from termyard.agents.backend import Arguments, Attachment, Backend
from termyard.launch.environment import Environment
from termyard.model.choices import Choices
from termyard.model.errors import Invalid


@dataclass(frozen=True)
class HookRoute:
    client: Path
    folder: Path  # The session's own, for the files that attach the hooks.


@dataclass(frozen=True, kw_only=True)
class Launch:
    agent: str
    cwd: str
    choices: Choices = field(default_factory=Choices)
    prompt: str | None = None
    conversation_id: str | None = None
    resume: bool = False
    hooks: HookRoute | None = None


@dataclass(frozen=True)
class Plan:
    argv: Arguments
    env: Environment
    cwd: Path
    files: Mapping[Path, str]


def make_plan(backend: Backend, launch: Launch, executable: Path, cwd: Path, env: Environment) -> Plan:
    attachment = Attachment()
    if backend.hooks and launch.hooks:
        attachment = backend.hooks.attach((str(launch.hooks.client), backend.id), launch.hooks.folder)
    conversation_args = backend.resume_args if launch.resume else backend.new_conversation_args
    argv = (
        str(executable),
        *backend.args,
        *attachment.args,
        *_mode_args(backend, launch.choices),
        *_args_for(backend, "model", backend.model_args, launch.choices.model),
        *_args_for(backend, "effort", backend.effort_args, launch.choices.effort),
        *(conversation_args(launch.conversation_id) if conversation_args and launch.conversation_id else ()),
        *_args_for(backend, "prompt", backend.prompt_args, launch.prompt),
    )
    return Plan(argv, env | {"PWD": str(cwd)}, cwd, attachment.files)


def _mode_args(backend: Backend, choices: Choices) -> Arguments:
    if (mode := choices.permission_mode) is None:
        return ()
    if mode not in backend.permission_args:
        valid = ", ".join(backend.permission_args) or "none"
        raise Invalid(f"{backend.label} has no permission mode '{mode}'. Valid modes: {valid}.", code="bad_choice")
    return backend.permission_args[mode]


def _args_for(
    backend: Backend, choice: str, to_args: Callable[[str], Arguments] | None, value: str | None
) -> Arguments:
    if not value:
        return ()
    if to_args is None:
        raise Invalid(f"{backend.label} takes no {choice} at launch.", code="bad_choice")
    return to_args(value)
