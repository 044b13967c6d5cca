"""Reads and enforces Copilot's execution mode and permission policy, both kept per conversation."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.arguments import Arguments, Attachment, split_flags
from termyard.agents.modes import ModeContext, ModeSpec
from termyard.model.choices import Mode, ModeInForce
from termyard.model.errors import Invalid

ALLOW_ALL, ASSISTED = "--allow-all", "--assisted-approval"
ALLOW_TOOLS, ALLOW_EDITS = "--allow-all-tools", "--allow-tool=write"
# The variable equals --allow-all-tools, and the footer shows neither.
VARIABLE, TRUE_VALUES = "COPILOT_ALLOW_ALL", ("true", "1", "yes", "on", "y")
PROMPT_FLAGS = {"-i", "--interactive", "-p", "--prompt"}
POLICIES = {
    "Manual Approval": (Mode.MANUAL, ()),
    "Assisted Permissions": (Mode.AUTO, (ASSISTED,)),
    "Allow All": (Mode.BYPASS, (ALLOW_ALL,)),
}
OFFERED = (("Interactive", "Manual Approval"), ("Interactive", "Allow All"), ("Plan", "Manual Approval"))
# A narrow terminal shows only a policy's first word, or none.
FIRST_WORDS = {policy.split()[0]: policy for policy in POLICIES}
# The last line, right below the prompt. In a turn it begins with a spinner, and says what the model is doing.
FOOTER = re.compile(
    rf"^[╹─].*\n (?:[←\w].*? · )??(Interactive|Plan|Autopilot)\b(?: · ({'|'.join(FIRST_WORDS)})\b)?.*\s*\Z",
    re.MULTILINE,
)


def _read_screen(screen: str) -> ModeInForce | None:
    if not ((found := FOOTER.search(screen)) and found[2]):
        return None
    execution, policy = found[1], FIRST_WORDS[found[2]]
    mode, flags = POLICIES[policy]
    return ModeInForce(
        mode=Mode.PLAN if execution == "Plan" else mode,
        name=None if (execution, policy) in OFFERED else f"{execution}, {policy}",
        args=("--mode", execution.lower(), *flags),
    )


def _is_cut_off(screen: str) -> bool:
    return bool((found := FOOTER.search(screen)) and not found[2])


def _unseen_flags(args: Arguments, env: Mapping[str, str]) -> Arguments:
    if ALLOW_TOOLS in args or _is_true(env.get(VARIABLE)):
        return (ALLOW_TOOLS,)
    return (ALLOW_EDITS,) if ("--allow-tool", "write") in pairwise(split_flags(args)) else ()


def _adjust_for_flags(reading: ModeInForce, flags: Arguments) -> ModeInForce:
    """Add the effect of the launch flags, which nothing inside the CLI can undo."""
    if not flags or reading.mode is Mode.BYPASS:
        return reading
    mode, name = Mode.ACCEPT_EDITS if reading.mode is Mode.MANUAL else reading.mode, reading.name
    if ALLOW_TOOLS in flags:
        name = "Plan, all tools allowed" if mode is Mode.PLAN else "All tools allowed"
    return ModeInForce(mode=mode, name=name, args=(*(reading.args or ()), *flags))


def _enforce(context: ModeContext) -> Attachment:
    """Turn Allow All off. No flag does, so its /permissions command is sent as the first prompt."""
    if ALLOW_ALL in context.args or ASSISTED in context.args:
        return Attachment()
    env = {VARIABLE: "false"} if _is_true(context.env.get(VARIABLE)) and ALLOW_TOOLS not in context.args else {}
    is_prompted = context.has_prompt or not PROMPT_FLAGS.isdisjoint(split_flags(context.other_args.args))
    if not context.is_resumed and (policy := _default_policy(context.env)) == "manual":
        return Attachment(env=env)
    if not context.is_resumed and is_prompted:
        raise Invalid(
            f"Copilot's settings make `{policy}` its defaultPermissionMode, and it would take a first prompt in that "
            "mode. Start it without one, and send the prompt then.",
            code="bad_choice",
        )
    return Attachment(args=("--interactive", "/permissions manual"), env=env)


def _default_policy(env: Mapping[str, str]) -> str:
    folder = Path(env["HOME"], env.get("COPILOT_HOME") or ".copilot")
    for name in ("settings.json", "config.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return str(jsonc.read(folder / name)["defaultPermissionMode"])
    return "manual"


def _is_true(value: str | None) -> bool:
    return (value or "").strip().lower() in TRUE_VALUES


MODES = ModeSpec(
    read_screen=_read_screen,
    is_cut_off=_is_cut_off,
    unseen_flags=_unseen_flags,
    adjust_for_flags=_adjust_for_flags,
    enforce=_enforce,
    config_dependent=frozenset({None, Mode.ACCEPT_EDITS, Mode.BYPASS}),
)
