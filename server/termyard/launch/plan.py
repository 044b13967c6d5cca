"""A plan is all that is needed to exec an agent. Making one touches nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from termyard.agents.backend import Arguments, Attachment, Backend, fill
from termyard.agents.definition import Definition
from termyard.agents.help import Help
from termyard.launch.environment import Environment
from termyard.model.choices import Choices
from termyard.model.errors import Invalid

INSTRUCTIONS = (
    "You are running in a Termyard terminal. Run the program that the TERMYARD_CTL variable names, with no arguments, "
    "to list the operations that you may call through it."
)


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
    extra_args: Arguments = ()
    # The revision of the agent that the choices were made for.
    revision: int | None = None
    conversation_id: str | None = None
    resume: bool = False
    # Runs the CLI's own login, in place of a conversation.
    sign_in: bool = False
    # None outside a session.
    hooks: HookRoute | None = None


@dataclass(frozen=True)
class Plan:
    argv: Arguments
    env: Environment
    cwd: Path
    files: Mapping[Path, str]


def plan_arguments(
    definition: Definition, backend: Backend, help: Help, launch: Launch, choices: Choices
) -> Attachment:
    """All that follows the executable. `choices` have been through preflight."""
    own_args = tuple(definition.options.args)
    if launch.sign_in:
        if backend.login_args is None:
            raise Invalid(f"{definition.label} has no login that Termyard knows of.", code="bad_choice")
        return Attachment((*own_args, *backend.login_args))
    if launch.resume and not backend.resume_args:
        raise Invalid(
            f"{definition.label} can no longer resume a conversation. Start a new session.", code="bad_choice"
        )
    chosen = (
        *(backend.permission_args[choices.permission_mode] if choices.permission_mode else ()),
        *_filled(backend.model_args, choices.model),
        *_filled(backend.effort_args, choices.effort),
        *_filled(backend.tier_args, choices.service_tier),
        *_filled(backend.context_args, choices.context_window),
    )
    given = {argument.partition("=")[0] for argument in (*own_args, *launch.extra_args)}
    hooks = _attach_hooks(backend, launch.hooks, given)
    instruction_flag = definition.options.instruction_flag if launch.hooks else None
    overridden = [chosen]
    if choices.permission_mode:
        overridden += [*backend.permission_args.values(), *((flag,) for flag in backend.other_permission_flags)]
    conversation = _filled(
        backend.resume_args if launch.resume else backend.new_conversation_args, launch.conversation_id
    )
    own_conversation = [backend.continue_flags, backend.resume_args or (), backend.new_conversation_args or ()]
    if launch.resume:
        overridden += own_conversation
    elif not given.isdisjoint(_flags_in(own_conversation, help)):
        conversation = ()
    args = (
        *_without(own_args, _flags_in(overridden, help)),
        *(() if given.intersection(backend.args) else backend.args),
        *hooks.args,
        *((instruction_flag, INSTRUCTIONS) if instruction_flag else ()),
        *chosen,
        *conversation,
        *launch.extra_args,
        *_prompt_args(definition, backend, help, launch.prompt),
    )
    return Attachment(args, hooks.files)


def _filled(template: Arguments | None, value: str | None) -> Arguments:
    return fill(template, value) if template and value else ()


def _attach_hooks(backend: Backend, route: HookRoute | None, given: set[str]) -> Attachment:
    # Where the user passes that flag too, ours would replace theirs.
    if backend.hooks and route and given.isdisjoint(backend.hooks.needs):
        return backend.hooks.attach((str(route.client), backend.id), route.folder)
    return Attachment()


def _flags_in(templates: list[Arguments], help: Help) -> dict[str, bool]:
    """Each spelling of each long flag, and whether it takes a value. `-c key=value` may come any number of times."""
    return {
        spelling: not following.startswith("-")
        for template in templates
        for flag, following in zip(template, (*template[1:], "-"), strict=False)
        if flag.startswith("--") and "=" not in flag
        for spelling in help.spellings(flag)
    }


def _without(args: Arguments, takes_value: dict[str, bool]) -> Arguments:
    """A choice beats what the config file's `args` say of the same thing. Some CLIs refuse to be told twice."""
    pairs = zip(("", *args), args, strict=False)
    return tuple(
        argument
        for before, argument in pairs
        if argument.partition("=")[0] not in takes_value and not (takes_value.get(before) and argument[:1] != "-")
    )


def _prompt_args(definition: Definition, backend: Backend, help: Help, prompt: str | None) -> Arguments:
    if not (prompt and prompt.strip()):
        return ()
    if not (template := backend.prompt_args):
        message = f"{definition.label} takes no first prompt. Start it without one, and type the prompt there."
        raise Invalid(message, code="bad_choice")
    # A space keeps it from being read as a flag, a file or a command. Some CLIs look for a command even after `--`.
    if prompt.startswith(("-", "@")) and "{}" in template and "--" not in template:
        prompt = f" {prompt}"
    elif prompt in help.commands:
        prompt = f"{prompt} "
    return fill(template, prompt)
