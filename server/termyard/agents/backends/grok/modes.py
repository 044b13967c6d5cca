"""Reads and enforces Grok's permission mode.

Its `--permission-mode` accepts `plan` and `acceptEdits`, but both act as `default`, so rules make those two. It also
obeys the `defaultMode` in Claude Code's settings, which no flag overrides and its screen doesn't show.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from termyard.agents import jsonc
from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backends.grok.terminal import box_label
from termyard.agents.backends.grok.transcript import find_folder, read_config
from termyard.agents.modes import LAX_PLAN, SHIFT_TAB, ModeContext, ModeSpec
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.model.choices import Mode, ModeInForce
from termyard.model.errors import Invalid

CTRL_O = b"\x0f"
ASK = ("--permission-mode", "default")
# With `=`, these add to the rules in the user's `args` instead of replacing them.
DENY_EDITS, ALLOW_EDITS = "--deny=Edit", "--allow=Edit(./**)"
PERMISSION_ARGS = {
    Mode.MANUAL: ASK,
    Mode.ACCEPT_EDITS: (*ASK, ALLOW_EDITS),
    Mode.AUTO: ("--permission-mode", "auto"),
    Mode.PLAN: (*ASK, DENY_EDITS),
    Mode.BYPASS: ("--permission-mode", "bypassPermissions"),
}
STRICT_TO_LOOSE = (Mode.MANUAL, Mode.ACCEPT_EDITS, Mode.AUTO, Mode.BYPASS)
LABELS = {"auto": Mode.AUTO, "always-approve": Mode.BYPASS}
CLAUDE_MODES = {"acceptEdits": Mode.ACCEPT_EDITS, "auto": Mode.AUTO, "bypassPermissions": Mode.BYPASS}
UNSEEN_MODES = {ALLOW_EDITS: Mode.ACCEPT_EDITS, **CLAUDE_MODES}


def _read_screen(screen: str) -> ModeInForce | None:
    if not (label := box_label(screen)) or label == "Run shell command":
        return None
    marks = label.split(" · ")[1:]
    mode = next((LABELS[each] for each in marks if each in LABELS), Mode.MANUAL)
    return _in_plan(mode) if "plan" in marks or "plan approval" in marks else ModeInForce(mode=mode)


def _in_plan(mode: Mode) -> ModeInForce:
    """Its plan mode stops edits only. Commands follow the other mode."""
    return LAX_PLAN if mode in (Mode.AUTO, Mode.BYPASS) else ModeInForce(mode=Mode.PLAN)


def _adjust_for_flags(reading: ModeInForce, flags: Arguments) -> ModeInForce:
    if reading == LAX_PLAN:
        return reading
    modes = (reading.mode, *map(UNSEEN_MODES.get, flags))
    mode = max((each for each in STRICT_TO_LOOSE if each in modes), key=STRICT_TO_LOOSE.index, default=Mode.MANUAL)
    return _in_plan(mode) if DENY_EDITS in flags or reading.mode is Mode.PLAN else ModeInForce(mode=mode)


def _claude_modes(env: Mapping[str, str], cwd: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file of Claude Code's that lets Grok do more than ask, with its mode."""
    with suppress(*PARSE_ERRORS):
        if read_config(find_folder(env))["claude_compat"]["imported"] is True:
            return
    folders = [cwd, *cwd.parents]
    depth = next((index for index, folder in enumerate(folders) if _is_repository(folder)), 0)
    for folder in (*folders[: depth + 1], Path(env["HOME"])):
        for path in (folder / ".claude" / "settings.local.json", folder / ".claude" / "settings.json"):
            with suppress(OSError, *PARSE_ERRORS):
                settings = jsonc.read(path)
                name = settings.get("permissions", {}).get("defaultMode") or settings["defaultMode"]
                if name in CLAUDE_MODES:
                    yield path, name


def _is_repository(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / ".git").exists()
    return False


def _enforce(context: ModeContext) -> Attachment:
    chosen = next((mode for mode, args in PERMISSION_ARGS.items() if args == context.args), Mode.BYPASS)
    limit = Mode.ACCEPT_EDITS if chosen is Mode.PLAN else chosen  # Plan's rule denies the edits all the same.
    for path, name in _claude_modes(context.env, context.cwd):
        if STRICT_TO_LOOSE.index(CLAUDE_MODES[name]) > STRICT_TO_LOOSE.index(limit):
            raise Invalid(
                f"Grok obeys the defaultMode `{name}` in {path}, which allows more than this mode, and no flag "
                "overrides that. Choose Default, or remove that setting.",
                code="bad_choice",
            )
    return Attachment()


MODES = ModeSpec(
    read_screen=_read_screen,
    keys=(SHIFT_TAB, CTRL_O),
    unseen_flags=lambda args, _env: tuple(each for each in (DENY_EDITS, ALLOW_EDITS) if each in args),
    unseen_settings=lambda env, cwd: tuple(name for _, name in _claude_modes(env, cwd)),
    adjust_for_flags=_adjust_for_flags,
    enforce=_enforce,
)
