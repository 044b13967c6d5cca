"""Settings. A flag beats its TERMYARD_* variable, which beats the config file."""

import os
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from termyard.model.config import AGENT_TABLES, AgentsConfig, parse_config, read_config_text
from termyard.model.errors import BadUsage, describe

MIN_TOKEN_LENGTH = 20


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def _bare_origin(url: HttpUrl) -> HttpUrl:
    if url.path != "/" or url.query or url.fragment or url.username:
        raise ValueError("give only a scheme, a host and a port, as in https://dev.example.com")
    return url


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


UserPath = Annotated[Path, AfterValidator(_absolute)]
PublicUrls = Annotated[list[Annotated[HttpUrl, AfterValidator(_bare_origin)]], NoDecode, BeforeValidator(_as_list)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TERMYARD_", env_ignore_empty=True, extra="forbid", frozen=True)

    config: UserPath = Field(default_factory=lambda: platformdirs.user_config_path("termyard") / "config.toml")
    data_dir: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("termyard"))
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=7420, ge=0, le=65535)
    public_url: PublicUrls = []
    allow_http: bool = False
    open: bool = False
    save_screens: bool = True


def load_settings(**flags: object) -> Settings:
    """`flags` holds None for a flag that was not given."""
    given = _given(flags)
    path = _validate(given, "Bad flag or TERMYARD_* variable").config
    if "config" in given and not path.exists():
        raise BadUsage(f"The config file {path} cannot be read: it does not exist.")
    return _validate(_settings_in(path, parse_config(path, read_config_text(path))) | given, str(path))


def load_data_dir(**flags: object) -> Path:
    """Reads the config file only if it must, so that a typo there doesn't stand between a user and the server."""
    given = _given(flags)
    return _absolute(Path(given["data_dir"])) if "data_dir" in given else load_settings(**flags).data_dir


def read_agents_config(path: Path, text: str) -> AgentsConfig:
    """Checks the whole file, so that it fails now if it would stop the next start."""
    values = parse_config(path, text)
    _validate(_settings_in(path, values), str(path))
    return AgentsConfig.of(path, values)


def take_token_from_environment() -> str | None:
    """Removes the variable, so that no child inherits it."""
    token = os.environ.pop("TERMYARD_TOKEN", "").strip()
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise BadUsage(f"TERMYARD_TOKEN must be at least {MIN_TOKEN_LENGTH} characters long.")
    if not (token.isascii() and token.isprintable()):
        raise BadUsage("TERMYARD_TOKEN must be plain ASCII, since it travels in an HTTP header.")
    return token or None


def _given(flags: dict[str, object]) -> dict[str, Any]:
    return EnvSettingsSource(Settings)() | {name: value for name, value in flags.items() if value is not None}


def _settings_in(path: Path, file: dict[str, Any]) -> dict[str, Any]:
    valid_keys = {*Settings.model_fields, *AGENT_TABLES} - {"config"}
    if unknown := sorted(file.keys() - valid_keys):
        raise BadUsage(f"{path}: unknown key {unknown[0]!r}. Valid keys: {', '.join(sorted(valid_keys))}.")
    values = {key: value for key, value in file.items() if key not in AGENT_TABLES}
    if isinstance(folder := values.get("data_dir"), str) and not folder.startswith("~"):
        values["data_dir"] = path.parent / folder  # The same folder, wherever a command is run.
    return values


def _validate(values: dict[str, Any], origin: str) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        raise BadUsage(f"{origin}: {describe(error)}.") from None
