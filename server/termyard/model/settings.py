"""Settings. A flag beats its TERMYARD_* variable, which beats the config file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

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
    given = EnvSettingsSource(Settings)() | {name: value for name, value in flags.items() if value is not None}
    overrides = _validate(given, "Bad flag or TERMYARD_* variable")
    if "config" not in given and not overrides.config.exists():
        return overrides
    return _validate(_read_config(overrides.config) | given, str(overrides.config))


def take_token_from_environment() -> str | None:
    """Removes the variable, so that no child inherits it."""
    token = os.environ.pop("TERMYARD_TOKEN", "").strip()
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise BadUsage(f"TERMYARD_TOKEN must be at least {MIN_TOKEN_LENGTH} characters long.")
    return token or None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadUsage(f"The config file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise BadUsage(f"{path} is not valid TOML in UTF-8: {error}.") from None
    valid_keys = Settings.model_fields.keys() - {"config"}
    if unknown := sorted(values.keys() - valid_keys):
        raise BadUsage(f"{path}: unknown key {unknown[0]!r}. Valid keys: {', '.join(sorted(valid_keys))}.")
    if isinstance(folder := values.get("data_dir"), str) and not folder.startswith("~"):
        values["data_dir"] = path.parent / folder  # The same folder, wherever a command is run.
    return values


def _validate(values: dict[str, Any], origin: str) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        raise BadUsage(f"{origin}: {describe(error)}.") from None
