"""What the tests that all real CLIs share need to know of one."""

from collections.abc import Callable
from dataclasses import dataclass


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
    # How we name the model that only the user's config knows. In a request it is `OWN_MODEL`.
    own_model: str
    # A model other than the default with its traits, and the same as it is found in the request.
    choices: dict
    requested: dict
    model_source: str = "runtime"
    # From an account's folder and the project's: leaves there what a login with `ACCOUNT_KEY` would.
    store_login: Callable | None = None
    # The paths in the user's home folder that belong to it.
    own_paths: tuple = ()
