"""What the tests that all real CLIs share need to know of one."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.agents.controls import Controls


@dataclass(frozen=True, kw_only=True)
class RealCli:
    id: str
    package: str
    # From the server and the model server: sets it up for a user who has a login, settings, and code of their own.
    prepare: Callable
    # On the screen once it takes a prompt.
    ready: str
    # Each permission mode that we should offer, with the text that shows it on the screen or in the request.
    modes: dict
    subcommand: str
    # How the model names the tool `{tool}` of the MCP server `{server}`.
    mcp_tool: str
    # How we name the model that only the user's config knows. In a request it is `OWN_MODEL`.
    own_model: str
    # A model other than the default with its traits, and the same as it is found in the request.
    choices: dict
    requested: dict
    controls: Controls
    # A pattern for the files, under the home folder, in which it saves conversations.
    transcripts: str
    # Those of the files from `prepare` in which it keeps state of its own.
    state_files: tuple = ()
    model_source: str = "runtime"
    # From an account's folder and the project's: leaves there what a login with `ACCOUNT_KEY` would.
    store_login: Callable | None = None
    # From the server and an address: leads every variable and file that can name a provider there.
    add_gateway: Callable | None = None
    # The paths in the user's home folder that belong to it.
    own_paths: tuple = ()
