"""What Termyard knows about one CLI family. In a template of arguments, `{}` stands for the value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from termyard.agents.accounts import AccountLayout
from termyard.agents.arguments import Arguments
from termyard.agents.discovery import Discovery
from termyard.agents.input_box import InputSpec
from termyard.agents.mcp import Mcp
from termyard.agents.models import Model
from termyard.agents.modes import ModeSpec
from termyard.agents.status_sources import HookSpec, ScreenSpec, TitleSpec, TranscriptSpec
from termyard.agents.transcripts.pages import TranscriptPager
from termyard.model.choices import Mode
from termyard.model.signals import Signal


class Capability(StrEnum):
    SHELL = "shell"
    PROMPT = "prompt"
    MODELS = "models"
    PERMISSION_MODES = "permission_modes"
    HOOKS = "hooks"
    INTEGRATION = "integration"
    MCP = "mcp"
    TRANSCRIPT = "transcript"
    RESUME = "resume"
    BRANCH = "branch"
    SIGN_IN = "sign_in"
    ACCOUNTS = "accounts"


@dataclass(frozen=True, kw_only=True)
class Backend:
    id: str
    label: str
    color: str
    commands: tuple[str, ...]
    install_hint: str
    aliases: tuple[str, ...] = ()
    # Other backends whose CLI runs under this id when its own is absent.
    alternatives: tuple[str, ...] = ()
    # Whether tests/agents runs the real CLI.
    is_verified: bool = False
    # Runs the user's login shell, and `commands` only without one.
    is_shell: bool = False

    # What Shift+Enter types.
    newline: str | None = "\x1b\r"
    # The least time between a paste and the Enter that submits it.
    submit_seconds: float = 0
    # Variables by which this CLI tells its children that they run inside it.
    session_markers: tuple[str, ...] = ()
    # Patterns of the variables that make it bill an API key.
    key_variables: tuple[str, ...] = ()
    # Variables by which the user names a model.
    model_variables: tuple[str, ...] = ()

    help_args: Arguments = ("--help",)
    args: Arguments = ()
    permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    older_permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    # Flags that a user may put in `args`, and that would contradict a chosen mode or our own conversation.
    other_permission_flags: tuple[str, ...] = ()
    continue_flags: tuple[str, ...] = ()
    model_args: Arguments | None = None
    effort_args: Arguments | None = None
    tier_args: Arguments | None = None
    context_args: Arguments | None = None
    prompt_args: Arguments | None = None
    new_conversation_args: Arguments | None = None
    resume_args: Arguments | None = None
    # With the id of the conversation to copy.
    fork_args: Arguments | None = None
    # Whether `new_conversation_args` can name that copy.
    names_forks: bool = False
    # In place of `prompt_args`, where those would send the prompt elsewhere than to that copy.
    fork_prompt_args: Arguments | None = None
    title_args: Arguments | None = None
    # Whether those may stand beside `resume_args`.
    titles_resumed: bool = True
    # Adds to its instructions, and leaves the user's own in force.
    instruction_args: Arguments | None = None
    # Empty for a CLI that is signed in to from inside.
    login_args: Arguments | None = None

    # For a model that no list describes.
    efforts: tuple[str, ...] = ()
    context_windows: tuple[str, ...] = ()
    fallback_models: tuple[Model, ...] = ()

    discovery: Discovery | None = None
    accounts: AccountLayout | None = None

    hooks: HookSpec | None = None
    mcp: Mcp | None = None
    # These lie in the folder that `accounts` describes.
    transcripts: TranscriptSpec | None = None
    pager: TranscriptPager | None = None
    titles: TitleSpec | None = None
    screens: ScreenSpec | None = None
    # Without it, the permission mode is in doubt as soon as anything has been typed.
    modes: ModeSpec | None = None
    input: InputSpec | None = None
    # Its `app` in OSC 7501 reports.
    report_name: str | None = None
    # For a report that means something else than it does by our states.
    adjust_report: Callable[[Signal], Signal] = lambda signal: signal

    @property
    def capabilities(self) -> list[Capability]:
        """Read from the code that is there, so that none can be claimed without it."""
        code = {
            Capability.SHELL: self.is_shell,
            Capability.PROMPT: self.prompt_args,
            Capability.MODELS: self.model_args,
            Capability.PERMISSION_MODES: self.permission_args,
            Capability.HOOKS: self.hooks and self.hooks.attach,
            Capability.INTEGRATION: self.hooks and self.hooks.integration,
            Capability.MCP: self.mcp,
            Capability.TRANSCRIPT: self.transcripts,
            Capability.RESUME: self.resume_args,
            Capability.BRANCH: self.fork_args,
            Capability.SIGN_IN: self.login_args is not None,
            Capability.ACCOUNTS: self.accounts,
        }
        return [capability for capability, present in code.items() if present]


# For a custom agent without a base. Its status comes from OSC 7501, or from what it posts.
GENERIC_BACKEND = Backend(
    id="plain",
    label="Agent",
    color="#a1a1aa",
    commands=(),
    install_hint="Set `command` in the config file to its name or its full path.",
    prompt_args=("{}",),
)
