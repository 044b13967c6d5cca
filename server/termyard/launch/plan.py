"""Builds the argv, environment and files of a launch. It may read the user's files, but writes nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from termyard.agents.arguments import Arguments, Attachment, fill
from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.agents.help import Help
from termyard.agents.input_box import is_shell_command
from termyard.agents.mcp import McpSite, NotSetUp
from termyard.agents.modes import ModeContext
from termyard.agents.status_sources import HookContext
from termyard.launch.environment import Environment
from termyard.launch.request import Launch, ServerEndpoints
from termyard.model.choices import Choices, ModelChoices, is_name
from termyard.model.config import McpServer
from termyard.model.errors import Invalid
from termyard.model.tools import OWN_SERVER, ToolConnection

INSTRUCTIONS = (
    "You are running in a Termyard terminal. Only if you need to start, wait for or read another agent, or to leave a "
    'note on the canvas, run `"$TERMYARD_CTL" guide.read` in a shell to learn how.'
)
MANUAL_REMEDY = "Give it a first prompt at launch, or tell it to run `$TERMYARD_CTL guide.read`."


@dataclass(frozen=True)
class ToolPlan:
    attachment: Attachment = field(default_factory=Attachment)
    tool_connection: ToolConnection | None = None
    prompt_suffix: str = ""  # Appended to the first prompt.


def plan_tools(
    definition: Definition, backend: Backend, launch: Launch, servers: Mapping[str, McpServer], env: Environment
) -> ToolPlan:
    """Give the agent its tools by MCP or `ctl`. It never invents a first prompt, which would cost a turn. Blocking."""
    if not (endpoints := launch.endpoints) or backend.is_shell or launch.sign_in:
        return ToolPlan()
    attachment, remedy = _attach_servers(backend, endpoints, servers, env)
    is_native = backend.mcp is not None and endpoints.mcp_server is not None and remedy is None
    if endpoints.has_ctl and (flag := _instruction_args(definition, backend, launch, is_native=is_native)):
        attachment = replace(attachment, args=(*attachment.args, *fill(flag, INSTRUCTIONS)))
        return ToolPlan(attachment, ToolConnection(state="connecting" if is_native else "cli-fallback", remedy=remedy))
    if is_native:
        return ToolPlan(attachment, ToolConnection(state="connecting"))
    if not endpoints.has_ctl:
        return ToolPlan(attachment, ToolConnection(state="needs-setup", remedy=remedy) if remedy else None)
    # Text after a CLI's own command would become its arguments.
    if launch.has_prompt and not (launch.prompt or "").lstrip().startswith(("/", "!")):
        return ToolPlan(attachment, ToolConnection(state="cli-fallback", remedy=remedy), f"\n\n({INSTRUCTIONS})")
    manual = MANUAL_REMEDY
    if definition.is_custom:
        manual += " To automate that, set `instruction_flag` in the config file."
    return ToolPlan(attachment, ToolConnection(state="needs-setup", remedy=remedy or manual))


def _attach_servers(
    backend: Backend, endpoints: ServerEndpoints, servers: Mapping[str, McpServer], env: Environment
) -> tuple[Attachment, str | None]:
    """Return the attachment for the MCP servers, and a remedy if that fails."""
    servers = {OWN_SERVER: endpoints.mcp_server, **servers} if endpoints.mcp_server else servers
    if not (backend.mcp and servers):
        return Attachment(), None
    try:
        return backend.mcp.attach(McpSite(servers, endpoints.folder, env)), None
    except NotSetUp as fault:
        return Attachment(), str(fault)


def _instruction_args(definition: Definition, backend: Backend, launch: Launch, *, is_native: bool) -> Arguments | None:
    template = None if is_native else backend.instruction_args
    template = (flag, "{}") if (flag := definition.options.instruction_flag) else template
    # A second flag would replace the user's own instructions.
    given = {argument.partition("=")[0] for argument in (*definition.options.args, *launch.extra_args)}
    return template if template and template[0] not in given else None


@dataclass(frozen=True)
class Plan:
    argv: Arguments
    env: Environment
    cwd: Path
    files: Mapping[Path, str]


def plan_arguments(
    definition: Definition,
    backend: Backend,
    help: Help,
    launch: Launch,
    choices: Choices,
    tools: ToolPlan,
    env: Environment,
    cwd: Path,
    join: Callable[[Arguments, Attachment], Attachment],
) -> Attachment:
    """Build the arguments from `choices` that passed preflight. `join` appends ours to the user's."""
    own_args = tuple(definition.options.args)
    if launch.sign_in:
        if backend.login_args is None:
            raise Invalid(f"{definition.label} has no known login command.", code="bad_choice")
        return join(own_args, Attachment(backend.login_args))
    given = {argument.partition("=")[0] for argument in (*own_args, *launch.extra_args)}
    hooks = _attach_hooks(backend, help, launch.endpoints, own_args, env, cwd)
    other_args = Attachment((*own_args, *hooks.args, *launch.extra_args), hooks.files)
    mode = _plan_mode(backend, launch, choices, other_args, {**env, **tools.attachment.env}, cwd)
    model = _plan_model(backend, help, choices, launch.defaults, given, env, cwd)
    chosen = (*(mode.args if mode else ()), *model.args)
    overridden = [chosen]
    if mode:
        overridden += [*backend.permission_args.values(), *((flag,) for flag in backend.other_permission_flags)]
    conversation = _conversation_args(definition, backend, launch)
    own_conversation = [backend.continue_flags, backend.resume_args or (), backend.new_conversation_args or ()]
    own_conversation += [backend.fork_args or ()]
    moving = Attachment()
    if launch.resume or launch.fork_of:
        _require_its_folder(definition, backend, launch, env, cwd)
        moving = _plan_folder(backend, help, launch, cwd, given)
        overridden += [*own_conversation, moving.args]
    elif not given.isdisjoint(_flags_in(own_conversation, help)):
        conversation = ()
    takes_title = is_name(launch.title or "") and (backend.titles_resumed or not launch.resume)
    args = (
        *(() if given.intersection(backend.args) else backend.args),
        *hooks.args,
        *tools.attachment.args,
        *chosen,
        *_filled(backend.title_args, launch.title if takes_title else None),
        *moving.args,
        *conversation,
        *launch.extra_args,
        *_prompt_args(definition, backend, help, launch, tools.prompt_suffix, env),
    )
    parts = (hooks, tools.attachment, moving, model, mode or Attachment())
    files = {path: text for part in parts for path, text in part.files.items()}
    ours = Attachment(args, files, {name: value for part in parts for name, value in part.env.items()})
    return join(_without(own_args, _flags_in(overridden, help)), ours)


def _plan_mode(
    backend: Backend, launch: Launch, choices: Choices, other_args: Attachment, env: Environment, cwd: Path
) -> Attachment | None:
    """Return what sets the permission mode, or None to leave it to the user's `args` and config."""
    args = launch.kept_mode.args
    if args is None and choices.permission_mode:
        args = backend.permission_args[choices.permission_mode]
    if args is None or launch.sign_in:
        return None
    is_resumed = launch.resume or launch.fork_of is not None
    context = ModeContext(
        args=args,
        other_args=other_args,
        env=env,
        cwd=cwd,
        is_resumed=is_resumed,
        has_prompt=launch.has_prompt and not launch.files,
        conversation=launch.conversation_id if launch.resume else launch.fork_of,
    )
    more = backend.modes.enforce(context) if backend.modes else Attachment()
    return replace(more, args=(*args, *more.args))


def _plan_model(
    backend: Backend, help: Help, choices: Choices, defaults: ModelChoices, given: set[str], env: Environment, cwd: Path
) -> Attachment:
    """Return what sets the model and its traits. A default yields to a long flag in the user's own `args`."""
    templates = {
        "model": backend.model_args,
        "effort": backend.effort_args,
        "service_tier": backend.tier_args,
        "context_window": backend.context_args,
    }
    values = {}
    for name, template in templates.items():
        default = getattr(defaults, name) if given.isdisjoint(_flags_in([template or ()], help)) else None
        values[name] = getattr(choices, name) or default
    args = tuple(arg for name, template in templates.items() for arg in _filled(template, values[name]))
    return Attachment(args, env=backend.model_environment(ModelChoices().model_copy(update=values), env, cwd))


def _require_its_folder(definition: Definition, backend: Backend, launch: Launch, env: Environment, cwd: Path) -> None:
    """Refuse a move that would end the running agent, and start one that exits at once."""
    only = backend.resuming.only_folder(launch.fork_of or launch.conversation_id or "", env)
    if only and only.resolve() != cwd.resolve():
        raise Invalid(
            f"{definition.label} resumes a conversation only in the folder where it began, {only}. "
            "Put that folder back, or start a new conversation.",
            code="bad_choice",
        )


def _plan_folder(backend: Backend, help: Help, launch: Launch, cwd: Path, given: set[str]) -> Attachment:
    """Return what keeps a resumed or forked conversation from returning to a folder that the session has left."""
    template = backend.resuming.folder_args
    is_set_by_user = template and not given.isdisjoint(help.spellings(template[0]))
    args = () if is_set_by_user and not launch.is_moved else _filled(template, launch.folder or str(cwd))
    return Attachment(args, env=backend.resuming.move_variables if launch.is_moved else {})


def _filled(template: Arguments | None, value: str | None) -> Arguments:
    return fill(template, value) if template and value else ()


def _conversation_args(definition: Definition, backend: Backend, launch: Launch) -> Arguments:
    if launch.resume and not backend.resume_args:
        raise Invalid(f"{definition.label} can no longer resume a conversation.", code="bad_choice")
    if launch.fork_of and not backend.fork_args:
        raise Invalid(f"{definition.label} can't fork a conversation.", code="bad_choice")
    if launch.resume:
        return _filled(backend.resume_args, launch.conversation_id)
    naming = backend.new_conversation_args if backend.names_forks or not launch.fork_of else None
    return (*_filled(backend.fork_args, launch.fork_of), *_filled(naming, launch.conversation_id))


def _attach_hooks(
    backend: Backend, help: Help, endpoints: ServerEndpoints | None, args: Arguments, env: Environment, cwd: Path
) -> Attachment:
    hooks = backend.hooks
    if hooks and hooks.attach and endpoints and endpoints.hook_client:
        client = (str(endpoints.hook_client), backend.id)
        return hooks.attach(HookContext(client, endpoints.folder, env, args, cwd=cwd, version=help.version))
    return Attachment()


def _flags_in(templates: list[Arguments], help: Help) -> dict[str, bool]:
    """Map each spelling of each long flag or command to whether it takes a value. `-c` may repeat, so is left out."""
    return {
        spelling: not following.startswith("-")
        for template in templates
        for flag, following in zip(template, (*template[1:], "-"), strict=False)
        if (flag.startswith("--") and "=" not in flag) or (flag == template[0] and flag.isalpha())
        for spelling in help.spellings(flag)
    }


def _without(args: Arguments, takes_value: dict[str, bool]) -> Arguments:
    """Drop the configured `args` that a choice overrides. Some CLIs reject a repeated flag."""
    pairs = zip(("", *args), args, strict=False)
    return tuple(
        argument
        for before, argument in pairs
        if argument.partition("=")[0] not in takes_value and not (takes_value.get(before) and argument[:1] != "-")
    )


def is_prompt_typed(launch: Launch, backend: Backend) -> bool:
    """Whether the first prompt is typed once the CLI is ready. A CLI attaches an image only if its path is pasted."""
    can_type = launch.has_prompt and launch.can_type_prompt and backend.input and not launch.sign_in
    return bool(can_type and (launch.files or not backend.prompt_args))


def _prompt_args(
    definition: Definition, backend: Backend, help: Help, launch: Launch, prompt_suffix: str, env: Environment
) -> Arguments:
    if not launch.has_prompt or is_prompt_typed(launch, backend):
        return ()
    prompt = f"{launch.prompt}{prompt_suffix}"
    if not (template := (launch.fork_of and backend.fork_prompt_args) or backend.prompt_args):
        message = f"{definition.label} takes no first prompt. Start it without one, and type the prompt there."
        raise Invalid(message, code="bad_choice")
    # A space keeps it from being read as a flag, a file or a command. Some CLIs look for a command even after `--`.
    if prompt.startswith(("-", "@")) and "{}" in template and "--" not in template:
        prompt = f" {prompt}"
    elif prompt in help.commands:
        prompt = f"{prompt} "
    elif (input := backend.input) and prompt[0] in input.launch_marks and not is_shell_command(prompt, env["PATH"]):
        prompt = f"{input.guard(prompt)}{prompt}"
    return fill(template, prompt)
