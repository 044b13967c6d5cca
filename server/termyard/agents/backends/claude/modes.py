"""Reads Claude Code's permission mode from its hooks and footer, and enforces a chosen one."""

import json
import re
from collections.abc import Mapping

from termyard.agents.arguments import Arguments, Attachment, split_flags
from termyard.agents.modes import LAX_PLAN, ModeContext, ModeSpec
from termyard.model.choices import Mode, ModeInForce

NAMES = {
    Mode.MANUAL: "manual",
    Mode.ACCEPT_EDITS: "acceptEdits",
    Mode.AUTO: "auto",
    Mode.PLAN: "plan",
    Mode.BYPASS: "bypassPermissions",
}
REPORTED_MODES = {name: ModeInForce(mode=mode) for mode, name in NAMES.items()} | {
    "default": ModeInForce(mode=Mode.MANUAL),
    # It refuses whatever it would have asked about.
    "dontAsk": ModeInForce(mode=Mode.MANUAL, name="Don't ask", args=("--permission-mode", "dontAsk")),
}
# A narrow terminal shows only these first words. An older version has no label for `manual`.
FOOTER_LABELS = {
    "⏸ manual": "manual",
    "? for shortcuts": "manual",
    "⏸ plan": "plan",
    "⏵⏵ accept": "acceptEdits",
    "⏵⏵ auto": "auto",
    "⏵⏵ bypass": "bypassPermissions",
    "⏵⏵ don't": "dontAsk",
}
# The footer is below the prompt and its two rules. A dialog can quote the model, but has no such prompt.
FOOTER = re.compile(r"^─.*\n❯.*\n(?:(?: .*)?\n)*─{10,} *\n((?:(?: .*)?\n)*)\Z", re.MULTILINE)
MAY_BYPASS = "--allow-dangerously-skip-permissions"
STRICT_PLAN = {"useAutoModeDuringPlan": False}


def _read_screen(screen: str) -> ModeInForce | None:
    footer = FOOTER.search(f"{screen}\n")
    lines = footer[1].splitlines() if footer else []
    names = (name for line in lines for words, name in FOOTER_LABELS.items() if line.startswith(f"  {words}"))
    return REPORTED_MODES.get(next(names, ""))


def _unseen_flags(args: Arguments, _env: Mapping[str, str]) -> Arguments:
    return (MAY_BYPASS,) if MAY_BYPASS in args else ()


def _adjust_for_flags(reading: ModeInForce, flags: Arguments) -> ModeInForce:
    """Mark plan mode as lax if the process may bypass permissions, since it then doesn't ask."""
    return LAX_PLAN if reading.mode is Mode.PLAN and flags else reading


def _enforce(context: ModeContext) -> Attachment:
    """Make plan mode ask, instead of auto-reviewing commands. Only one --settings counts, so ours is shared."""
    if NAMES[Mode.PLAN] not in context.args:
        return Attachment()
    if "--settings" not in split_flags(context.other_args.args):
        return Attachment(("--settings", json.dumps(STRICT_PLAN)))
    ours = {
        path: json.loads(text)
        for path, text in context.other_args.files.items()
        if str(path) in context.other_args.args
    }
    return Attachment(files={path: json.dumps(settings | STRICT_PLAN, indent=2) for path, settings in ours.items()})


MODES = ModeSpec(
    read_screen=_read_screen,
    unseen_flags=_unseen_flags,
    adjust_for_flags=_adjust_for_flags,
    enforce=_enforce,
    has_lax_plan=True,
    config_dependent=frozenset({None}),
)
