"""Reads the config file, and validates its tables of agents and MCP servers."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, AliasChoices, Field, StringConstraints, ValidationError, model_validator

from termyard.model.base import Input
from termyard.model.choices import Argument, Mode, Name
from termyard.model.errors import BadUsage, describe_errors
from termyard.model.tools import OWN_SERVER

AGENT_TABLES = ("agents", "defaults", "mcp_servers")
PROMPT_PLACEHOLDER = "{prompt}"
MAX_CONFIG_BYTES = 1024 * 1024
# Every CLI accepts such a name, as a key and as a prefix of tool names.
SERVER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,31}")


def _check_prompt_args(args: list[str]) -> list[str]:
    if args and not any(PROMPT_PLACEHOLDER in arg for arg in args):
        raise ValueError(f"must hold {PROMPT_PLACEHOLDER}, or be empty for an agent that takes no first prompt")
    return args


def _check_long_flag(flag: str) -> str:
    if not (flag.startswith("--") and flag[2:3].isalpha() and flag.isascii() and flag.replace("-", "").isalnum()):
        raise ValueError("must be one flag of the form --word")
    return flag


Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Command = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
VariableName = Annotated[str, Field(pattern=r"^[^=\s\x00]+$")]


class AgentOptions(Input):
    """`[defaults.ID]`, which adjusts a built-in agent."""

    command: Command | None = None
    args: list[Argument] = []
    label: Label | None = None
    color: str | None = Field(default=None, pattern=r"^#[0-9a-fA-F]{6}$")
    env: dict[VariableName, Argument] = {}
    permission_mode: Mode | None = None
    models: list[Name] = []
    """Models to accept besides those that the CLI lists."""
    prompt_args: Annotated[list[Argument], AfterValidator(_check_prompt_args)] | None = None
    instruction_flag: Annotated[str, AfterValidator(_check_long_flag)] | None = None
    enabled: bool = True


class CustomAgent(AgentOptions):
    """`[agents.ID]`, which adds an agent."""

    base: str | None = Field(default=None, validation_alias=AliasChoices("base", "backend"))

    @model_validator(mode="before")
    @classmethod
    def _has_one_base(cls, values: Any) -> Any:
        if isinstance(values, dict) and "base" in values and "backend" in values:
            raise ValueError("`base` and `backend` mean the same, so give only one")
        return values


def _expand_home(text: str) -> str:
    return os.path.expanduser(text) if text.startswith("~/") else text  # noqa: PTH111 (it need not be a path)


class McpServer(Input):
    """`[mcp_servers.NAME]`, a stdio MCP server."""

    command: Annotated[Command, AfterValidator(_expand_home)]
    args: list[Annotated[Argument, AfterValidator(_expand_home)]] = []
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Argument] = {}
    enabled: bool = True


Options = TypeVar("Options", bound=Input)


class AgentsConfig(Input):
    path: Path
    agents: dict[str, CustomAgent] = {}
    defaults: dict[str, AgentOptions] = {}
    # Only the enabled ones.
    mcp_servers: dict[str, McpServer] = {}

    @classmethod
    def of(cls, path: Path, values: dict[str, Any]) -> Self:
        servers = _read_table(path, values, "mcp_servers", McpServer)
        for name in servers:
            if name.casefold() == OWN_SERVER:
                raise BadUsage(f"{path}: [mcp_servers.{name}]: Termyard's own server has that name. Choose another.")
            if not SERVER_NAME.fullmatch(name):
                raise BadUsage(f"{path}: [mcp_servers.{name}]: a name is a letter, then up to 31 of a-z, 0-9, _ and -.")
        return cls(
            path=path,
            agents=_read_table(path, values, "agents", CustomAgent),
            defaults=_read_table(path, values, "defaults", AgentOptions),
            mcp_servers={name: server for name, server in servers.items() if server.enabled},
        )


def read_config_text(path: Path) -> str:
    """Return the text with any BOM and CRLF intact. A missing file is empty."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise BadUsage(f"The config file {path} is over 1 MiB.")
        return content.decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise BadUsage(f"The config file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BadUsage(f"{path} is not UTF-8, from byte {error.start}. Save it as UTF-8.") from None


def parse_config(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise BadUsage(f"{path} is not valid TOML: {error}.") from None


def _read_table(path: Path, values: dict[str, Any], table: str, model: type[Options]) -> dict[str, Options]:
    entries = values.get(table, {})
    if not isinstance(entries, dict):
        raise BadUsage(f"{path}: `{table}` must hold one table for each entry, as in [{table}.NAME].")
    valid_keys = [*model.model_fields, *(["backend"] if model is CustomAgent else [])]
    options = {}
    for id, entry in entries.items():
        if not isinstance(entry, dict):
            raise BadUsage(f"{path}: {table}.{id} must be a table, as in [{table}.NAME].")
        if unknown := [key for key in entry if key not in valid_keys]:
            raise BadUsage(f"{path}: [{table}.{id}]: unknown key {unknown[0]!r}. Valid keys: {', '.join(valid_keys)}.")
        try:
            options[id] = model.model_validate(entry)
        except ValidationError as error:
            raise BadUsage(f"{path}: [{table}.{id}]: {describe_errors(error)}.") from None
    return options
