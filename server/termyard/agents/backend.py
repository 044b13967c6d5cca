"""`Backend`, the description of one CLI family. In an argument template, `{}` stands for the value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from termyard.agents.accounts import AccountLayout
from termyard.agents.arguments import Arguments
from termyard.agents.discovery import Discovery
from termyard.agents.input_box import InputSpec
from termyard.agents.mcp import Mcp
from termyard.agents.models import Model
from termyard.agents.modes import ModeSpec
from termyard.agents.resuming import ResumeSpec
from termyard.agents.status_sources import HookSpec, ScreenSpec, TitleSpec, TranscriptSpec
from termyard.agents.transcripts.pages import TranscriptPager
from termyard.model.choices import Mode, ModelChoices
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
    """Plug-ins may rely only on the fields that the manual documents."""

    id: str
    label: str
    color: str
    # The name of a shape in `web/features/agents/AgentIcon.tsx`. Without one, the page shows the label's first letter.
    mark: str | None = None
    commands: tuple[str, ...]
    install_hint: str
    aliases: tuple[str, ...] = ()
    # Backends whose CLI runs under this id if its own is missing.
    alternatives: tuple[str, ...] = ()
    # Whether tests/agents runs the real CLI.
    is_verified: bool = False
    # Runs the user's login shell, and `commands` only without one.
    is_shell: bool = False

    # What Shift+Enter types.
    newline: str | None = "\x1b\r"
    # The minimum time between a paste and its Enter.
    submit_seconds: float = 0
    # Variables that this CLI sets for its child processes.
    session_markers: tuple[str, ...] = ()
    # Patterns of the variables that make it bill an API key.
    key_variables: tuple[str, ...] = ()
    # Variables that select a model.
    model_variables: tuple[str, ...] = ()

    help_args: Arguments = ("--help",)
    args: Arguments = ()
    permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    older_permission_args: Mapping[Mode, Arguments] = field(default_factory=dict)
    # Flags in the user's `args` that would conflict with a chosen mode or conversation.
    other_permission_flags: tuple[str, ...] = ()
    continue_flags: tuple[str, ...] = ()
    model_args: Arguments | None = None
    effort_args: Arguments | None = None
    tier_args: Arguments | None = None
    context_args: Arguments | None = None
    # Takes the choices, the environment and the folder, and returns variables to go with those flags. Blocking.
    model_environment: Callable[[ModelChoices, Mapping[str, str], Path], Mapping[str, str]] = lambda *_: {}
    # Without these, a first prompt is typed into the `input` box as a follow-up.
    prompt_args: Arguments | None = None
    new_conversation_args: Arguments | None = None
    resume_args: Arguments | None = None
    # These take the id of the conversation to fork.
    fork_args: Arguments | None = None
    # Whether `new_conversation_args` can name the fork.
    names_forks: bool = False
    # Replaces `prompt_args` if those would not send the prompt to the fork.
    fork_prompt_args: Arguments | None = None
    title_args: Arguments | None = None
    # Whether `title_args` can be combined with `resume_args`.
    titles_resumed: bool = True
    # These append to its instructions, and keep the user's.
    instruction_args: Arguments | None = None
    # Empty if the user signs in from inside the CLI.
    login_args: Arguments | None = None

    # The traits of an unlisted model.
    efforts: tuple[str, ...] = ()
    context_windows: tuple[str, ...] = ()
    fallback_models: tuple[Model, ...] = ()

    discovery: Discovery | None = None
    accounts: AccountLayout | None = None
    resuming: ResumeSpec = field(default_factory=ResumeSpec)

    hooks: HookSpec | None = None
    mcp: Mcp | None = None
    transcripts: TranscriptSpec | None = None
    pager: TranscriptPager | None = None
    titles: TitleSpec | None = None
    screens: ScreenSpec | None = None
    # Without this, the permission mode is uncertain once anything has been typed.
    modes: ModeSpec | None = None
    input: InputSpec | None = None
    # Its `app` in OSC 7501 reports.
    report_name: str | None = None
    # Corrects a report whose state means something else in our terms.
    adjust_report: Callable[[Signal], Signal] = lambda signal: signal

    @property
    def capabilities(self) -> list[Capability]:
        """The capabilities that the other fields imply."""
        code = {
            Capability.SHELL: self.is_shell,
            Capability.PROMPT: self.prompt_args or self.input,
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


# The backend of a custom agent without a base. Its status comes from OSC 7501, or from what it posts.
GENERIC_BACKEND = Backend(
    id="plain",
    label="Agent",
    color="#a1a1aa",
    commands=(),
    install_hint="Set `command` in the config file to its name or its full path.",
    prompt_args=("{}",),
)
