"""Loads the settings. A flag overrides its TERMYARD_* variable, which overrides the config file."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, IPvAnyNetwork, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from termyard.model.base import Input
from termyard.model.config import AGENT_TABLES, AgentsConfig, parse_config, read_config_text
from termyard.model.errors import BadUsage, describe_errors
from termyard.model.machines import MachineTable

MIN_TOKEN_LENGTH = 20
SUB_PATH = re.compile(r"(/[\w.~@-]+)*/?", re.ASCII)
# A sub-path can't start with these, or we couldn't tell whether a proxy had stripped it.
RESERVED_PATHS = ("api", "healthz", "hooks", "login", "mcp", "static", "ws")


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def default_data_dir() -> Path:
    return platformdirs.user_data_path("termyard")


def _check_public_url(url: HttpUrl) -> HttpUrl:
    path = url.path or "/"
    if url.query or url.fragment or url.username or not SUB_PATH.fullmatch(path):
        raise ValueError("give only a scheme, a host, a port and a plain path, as in https://dev.example.com/agents")
    if (first := path.split("/")[1]) in RESERVED_PATHS:
        raise ValueError(f"its path can't start with /{first}, which the server uses")
    return url


def _as_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


UserPath = Annotated[Path, AfterValidator(_absolute)]
PublicUrls = Annotated[list[Annotated[HttpUrl, AfterValidator(_check_public_url)]], NoDecode, BeforeValidator(_as_list)]


class ModuleSwitches(Input):
    disabled: list[str] = []


class TransportSwitch(Input):
    enabled: bool = True


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TERMYARD_", env_ignore_empty=True, extra="forbid", frozen=True)

    config: UserPath = Field(default_factory=lambda: platformdirs.user_config_path("termyard") / "config.toml")
    data_dir: UserPath = Field(default_factory=default_data_dir)
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=7420, ge=0, le=65535)
    public_url: PublicUrls = []
    trusted_proxy: Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(_as_list)] = []
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    allow_http: bool = False
    open: bool = False
    no_link: bool = False
    headless: bool = False
    no_port: bool = False
    log_file: UserPath | None = None
    save_screens: bool = True
    modules: Annotated[ModuleSwitches, NoDecode] = ModuleSwitches()
    transports: Annotated[dict[str, TransportSwitch], NoDecode] = {}
    machines: Annotated[MachineTable, NoDecode] = {}

    @property
    def listens_on_tcp(self) -> bool:
        return not self.no_port and (not self.headless or "port" in self.model_fields_set)


def load_settings(**flags: object) -> Settings:
    """Merge flags, variables and the config file. A flag that is None was not given."""
    given = given_settings(flags)
    path = _validate(given, "Bad flag or TERMYARD_* variable").config
    if "config" in given and not path.exists():
        raise BadUsage(f"The config file {path} cannot be read: it does not exist.")
    return _validate(_settings_in(path, parse_config(path, read_config_text(path))) | given, str(path))


def given_data_dir(flags: dict[str, object]) -> Path | None:
    """Return the data folder that a flag or a variable names."""
    given = given_settings(flags)
    return _absolute(Path(given["data_dir"])) if "data_dir" in given else None


def read_agents_config(path: Path, text: str) -> AgentsConfig:
    """Parse the agents' tables. The whole file is checked, to catch what would stop the next start."""
    values = parse_config(path, text)
    _validate(_settings_in(path, values), str(path))
    return AgentsConfig.of(path, values)


def take_token_from_environment() -> str | None:
    """Read and remove TERMYARD_TOKEN, so that no child inherits it."""
    token = os.environ.pop("TERMYARD_TOKEN", "").strip()
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise BadUsage(f"TERMYARD_TOKEN must be at least {MIN_TOKEN_LENGTH} characters long.")
    if not (token.isascii() and token.isprintable()):
        raise BadUsage("TERMYARD_TOKEN must be plain ASCII, since it travels in an HTTP header.")
    return token or None


def given_settings(flags: dict[str, object]) -> dict[str, Any]:
    """Return the settings from flags and variables."""
    return EnvSettingsSource(Settings)() | {name: value for name, value in flags.items() if value is not None}


def _settings_in(path: Path, file: dict[str, Any]) -> dict[str, Any]:
    valid_keys = {*Settings.model_fields, *AGENT_TABLES} - {"config"}
    if unknown := sorted(file.keys() - valid_keys):
        raise BadUsage(f"{path}: unknown key {unknown[0]!r}. Valid keys: {', '.join(sorted(valid_keys))}.")
    values = {key: value for key, value in file.items() if key not in AGENT_TABLES}
    for key in ("data_dir", "tls_cert", "tls_key", "log_file"):
        if isinstance(value := values.get(key), str) and not value.startswith("~"):
            values[key] = path.parent / value  # Independent of the working folder.
    return values


def _validate(values: dict[str, Any], origin: str) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        raise BadUsage(f"{origin}: {describe_errors(error)}.") from None
