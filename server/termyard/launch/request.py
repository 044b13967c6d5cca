"""The input of a launch: the agent, its folder and the user's choices."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.launch.environment import Environment
from termyard.model.choices import Choices, ModeInForce, ModelChoices
from termyard.model.config import McpServer


@dataclass(frozen=True)
class ServerEndpoints:
    """How an agent reaches the server. Each is set only if its transport is on."""

    folder: Path  # For this launch's files.
    hook_client: Path | None = None
    mcp_server: McpServer | None = None
    has_ctl: bool = False


@dataclass(frozen=True)
class SetUpCommand:
    """A user's shell command that runs in the terminal before the agent starts."""

    command: str
    env: Environment


@dataclass(frozen=True, kw_only=True)
class Launch:
    agent: str
    cwd: str
    # Where the conversation works, if it has left `cwd`.
    folder: str | None = None
    # The user has chosen `cwd` for a conversation that began elsewhere.
    is_moved: bool = False
    choices: Choices = field(default_factory=Choices)
    # A mode read from the CLI, to be restored. Set it with `in_mode`.
    kept_mode: ModeInForce = field(default_factory=ModeInForce)
    # What the CLI's config gives for the omitted choices. Without them, a resumed conversation would keep its own.
    defaults: ModelChoices = field(default_factory=ModelChoices)
    prompt: str | None = None
    # The paths of files that go with the prompt.
    files: tuple[str, ...] = ()
    # Follow-ups are on, so the prompt can be typed if the CLI takes none as an argument.
    can_type_prompt: bool = False
    extra_args: Arguments = ()
    # The revision of the agent that the choices were made for.
    revision: int | None = None
    conversation_id: str | None = None
    resume: bool = False
    # The id of the conversation to fork.
    fork_of: str | None = None
    # The CLI's config folder that holds the conversation to resume or fork.
    cli_folder: str | None = None
    # A title that the user chose.
    title: str | None = None
    # The conversation already uses this model, so it need not be listed.
    keeps_model: bool = False
    # Run the CLI's login instead of a conversation.
    sign_in: bool = False
    # It is not stored, so a restart doesn't repeat it.
    set_up: SetUpCommand | None = None
    endpoints: ServerEndpoints | None = None

    def in_mode(self, kept: ModeInForce) -> "Launch":
        return replace(self, choices=self.choices.model_copy(update={"permission_mode": kept.choice}), kept_mode=kept)

    @property
    def has_prompt(self) -> bool:
        return bool(self.files or (self.prompt and self.prompt.strip()))
