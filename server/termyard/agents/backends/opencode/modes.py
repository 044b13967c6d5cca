"""Reads and enforces OpenCode's mode: the selected agent, and whether it auto-approves.

Neither is available to a plug-in, so both are read from the prompt's footer.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from termyard.agents import jsonc
from termyard.agents.arguments import Attachment
from termyard.agents.backends.opencode.attach import FILE_VARIABLE, TEXT_VARIABLE
from termyard.agents.modes import SHIFT_TAB, ModeContext, ModeSpec
from termyard.model.base import Json
from termyard.model.choices import Mode, ModeInForce
from termyard.model.errors import Invalid

PLAN = ("--agent", "plan")
FOOTER = re.compile(r"^( *)┃  (?P<agent>\w\S*(?: \S+)*?)(?P<auto> auto)? · .*\n\1╹", re.MULTILINE)
# The prompt is centred only on the first screen, which ends with the version. Elsewhere, the model's text is indented.
MARGIN, FIRST_SCREEN = 2, re.compile(r"  \d+\.\d+\.\d+\s*\Z")
NARROW_PROMPT = re.compile(r"^ *╹▀{1,44}$", re.MULTILINE)
FILES = ("opencode.json", "opencode.jsonc")
UNREADABLE = (OSError, ValueError, TypeError, AttributeError)

# Pairs of a pattern and an action. The last match wins.
Rules = list[tuple[str, str]]


def _read_screen(screen: str) -> ModeInForce | None:
    footers = [each for each in FOOTER.finditer(screen) if len(each[1]) <= MARGIN or FIRST_SCREEN.search(screen)]
    if not footers:
        return None
    label, is_auto = footers[-1]["agent"], bool(footers[-1]["auto"])
    # It capitalises each word of a name. Our plug-in finds an agent whose name really has capitals.
    args = ("--agent", label.lower(), *(("--auto",) if is_auto else ()))
    if (label, is_auto) in (("Plan", False), ("Build", True)):
        return ModeInForce(mode=Mode.BYPASS if is_auto else Mode.PLAN, args=args)
    # Only the user's config says what any other agent permits.
    mode = Mode.PLAN if label == "Plan" else Mode.MANUAL
    return ModeInForce(mode=mode, name=f"{label}, auto-approved" if is_auto else label, args=args)


def _is_cut_off(screen: str) -> bool:
    """Whether a narrow terminal has wrapped the footer."""
    return bool(NARROW_PROMPT.search(screen)) and _read_screen(screen) is None


def _enforce(context: ModeContext) -> Attachment:
    """Make the plan agent ask before commands, and before subagents, which could run them.

    By itself it only denies the edit tools, and the user's rules for all agents override even that.
    """
    if context.args[:2] != PLAN:
        return Attachment()
    try:
        config = json.loads(jsonc.as_json(context.env.get(TEXT_VARIABLE) or "{}"))
        configs = [*_users_configs(context), config]
        rules = config.setdefault("agent", {}).setdefault("plan", {}).setdefault("permission", {})
        rules |= {tool: _ask_by_default(_users_rules(configs, tool)) for tool in ("bash", "task")}
        rules["task"] = {"*": "ask", "general": "deny"} | rules["task"]
        if any(action == "allow" for _, action in _users_rules(configs, "edit")):
            rules["edit"] = "deny"
    except UNREADABLE:
        raise Invalid(f"Plan mode needs {TEXT_VARIABLE} to be a valid config, or unset.", code="bad_choice") from None
    return Attachment(env={TEXT_VARIABLE: json.dumps(config)})


def _ask_by_default(rules: Rules) -> dict[str, str]:
    """Copy the user's rules, but turn "allow everything" into "ask". Ours come last, and so win."""
    asking = {"*": "ask"}
    for pattern, action in rules:
        if pattern == "*":
            asking = {"*": "deny" if action == "deny" else "ask"}
        else:
            asking.pop(pattern, None)
            asking[pattern] = action
    return asking


def _users_rules(configs: list[Json], tool: str) -> Rules:
    for_all: Json = {}
    for_plan: Json = {}
    for config in configs:
        with suppress(*UNREADABLE):
            tools = {name: "deny" for name, is_on in config.get("tools", {}).items() if not is_on}
            for_all = _merged(tools | for_all, _as_table(config.get("permission", {})))
            for_plan = _merged(for_plan, _as_table(config.get("agent", {}).get("plan", {}).get("permission", {})))
    tables = (table for each in (for_all, for_plan) for name, table in each.items() if fnmatchcase(tool, name))
    return [rule for table in tables for rule in _as_table(table).items()]


def _as_table(permission: Any) -> Json:
    return {"*": permission} if isinstance(permission, str) else dict(permission)


def _merged(old: Json, new: Json) -> Json:
    both = (key for key in new if isinstance(new[key], dict) and isinstance(old.get(key), dict))
    return old | new | {key: old[key] | new[key] for key in both}


def _users_configs(context: ModeContext) -> Iterator[Json]:
    """Yield the user's configs, lowest precedence first."""
    env, home = context.env, Path(context.env["HOME"])
    above = [context.cwd, *context.cwd.parents]
    root = next((folder for folder in above if (folder / ".git").exists()), above[-1])
    project = above[: above.index(root) + 1][::-1]
    own = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    folders = [*project, *(each / ".opencode" for each in (*project, home))]
    folders += [Path(folder)] if (folder := env.get("OPENCODE_CONFIG_DIR")) else []
    paths = [own / name for name in ("config.json", *FILES)]
    paths += [Path(file)] if (file := env.get(FILE_VARIABLE)) else []
    for path in filter(Path.is_file, [*paths, *(folder / name for folder in folders for name in FILES)]):
        with suppress(*UNREADABLE):
            yield jsonc.read(path)
    with suppress(*UNREADABLE):
        yield {"permission": json.loads(env.get("OPENCODE_PERMISSION", ""))}


MODES = ModeSpec(
    read_screen=_read_screen,
    is_cut_off=_is_cut_off,
    keys=(b"\t", SHIFT_TAB),
    enforce=_enforce,
    has_lax_plan=True,
    config_dependent=frozenset({None, Mode.BYPASS}),
)
