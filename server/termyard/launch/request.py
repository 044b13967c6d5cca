"""What is to be launched."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from termyard.agents.arguments import Arguments
from termyard.launch.environment import Environment
from termyard.model.choices import Choices, ModeInForce
from termyard.model.config import McpServer


@dataclass(frozen=True)
class ServerEndpoints:
    """The ways back to the server, each only if its transport is on. `termyard run` has none."""

    folder: Path  # The launch's own, for the files that attach them.
    hook_client: Path | None = None
    mcp_server: McpServer | None = None
    has_ctl: bool = False


@dataclass(frozen=True)
class SetUpCommand:
    """A command of the user's own, for their shell to run in the terminal before the agent starts."""

    command: str
    env: Environment


@dataclass(frozen=True, kw_only=True)
class Launch:
    agent: str
    cwd: str
    choices: Choices = field(default_factory=Choices)
    # A permission mode that has been read from the CLI, and is to be in force again. Set it with `in_mode`.
    kept_mode: ModeInForce = field(default_factory=ModeInForce)
    prompt: str | None = None
    extra_args: Arguments = ()
    # The revision of the agent that the choices were made for.
    revision: int | None = None
    conversation_id: str | None = None
    resume: bool = False
    # The id of a conversation to begin as a copy of.
    fork_of: str | None = None
    # The user's own, for a CLI that can be told it.
    title: str | None = None
    # The model is one that the conversation has run on, and no list need have it any more.
    keeps_model: bool = False
    # Runs the CLI's own login, in place of a conversation.
    sign_in: bool = False
    # It is not stored, so a restart doesn't repeat it.
    set_up: SetUpCommand | None = None
    endpoints: ServerEndpoints | None = None

    def in_mode(self, kept: ModeInForce) -> "Launch":
        return replace(self, choices=self.choices.model_copy(update={"permission_mode": kept.choice}), kept_mode=kept)

    @property
    def has_prompt(self) -> bool:
        return bool(self.prompt and self.prompt.strip())
