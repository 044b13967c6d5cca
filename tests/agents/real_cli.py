"""Describes one real CLI for the tests that run against all of them."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.agents.controls import Controls


@dataclass(frozen=True, kw_only=True)
class RealCli:
    id: str
    package: str
    # Takes the server and the model server, and sets up a user with a login, settings and hooks of their own.
    prepare: Callable
    # Text that is on the screen once it can take a prompt.
    ready: str
    # Each permission mode that we should offer, with the text that shows it on the screen or in the request.
    modes: dict
    subcommand: str
    # How the model names the tool `{tool}` of the MCP server `{server}`. None if Termyard can't give it one.
    mcp_tool: str | None = None
    # Termyard's id for the model that only the user's config lists. In a request it is `OWN_MODEL`.
    own_model: str
    # Launch choices for a model other than the default, and the fields that they should produce in a request.
    choices: dict
    requested: dict
    controls: Controls
    # A pattern for the files, under the home folder, in which it saves conversations.
    transcripts: str
    # The files from `prepare` that the CLI itself writes to.
    state_files: tuple = ()
    model_source: str = "runtime"
    # Takes an account's folder and the project's, and stores what a login with `ACCOUNT_KEY` would.
    store_login: Callable | None = None
    # Takes the server and a URL, and points every variable and file that can name a provider at that URL.
    add_gateway: Callable | None = None
    # The paths in the user's home folder that belong to it.
    own_paths: tuple = ()
