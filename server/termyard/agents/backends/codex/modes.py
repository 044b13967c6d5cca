"""Reads and enforces Codex's mode: a sandbox, an approval policy and a reviewer, all kept per conversation."""

import json
import re

from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.modes import ModeContext, ModeSpec
from termyard.model.base import Json
from termyard.model.choices import Mode, ModeInForce

READ_ONLY, WORKSPACE, FULL = "read-only", "workspace-write", "danger-full-access"
ASKS, NEVER = "on-request", "never"
USER, MODEL = "user", "auto_review"
OFFERED_MODES = {
    (READ_ONLY, ASKS, USER): Mode.MANUAL,
    (WORKSPACE, ASKS, USER): Mode.ACCEPT_EDITS,
    (WORKSPACE, ASKS, MODEL): Mode.AUTO,
    (FULL, NEVER, USER): Mode.BYPASS,
    (FULL, NEVER, MODEL): Mode.BYPASS,
}
SANDBOX_NAMES = {READ_ONLY: "Read Only", WORKSPACE: "Workspace", FULL: "Full Access"}
# These are its status line's names. A workspace is custom if the user's config widens it.
SHOWN_SANDBOXES = {name: sandbox for sandbox, name in SANDBOX_NAMES.items()} | {"Custom permissions": WORKSPACE}
SHOWN_APPROVALS = {"Ask for approval": (ASKS, USER), "Approve for me": (ASKS, MODEL), NEVER: (NEVER, USER)}
STATUS_LINE = re.compile(r"^› .*\n\s*\n  (\S.*?) · (\S.*?) *\n(?:.*for shortcuts.*)?\s*\Z", re.MULTILINE)
# The choices of /permissions.
SELECTIONS = {
    "Read Only": (READ_ONLY, ASKS, USER, ":read-only"),
    "Ask for approval": (WORKSPACE, ASKS, USER, ":workspace"),
    "Approve for me": (WORKSPACE, ASKS, MODEL, ":workspace"),
    "Full Access": (FULL, NEVER, USER, None),
}
# The model can't write between the banner and the first prompt.
PRELUDE = re.compile(r"\A\s*>_ OpenAI Codex .*?^›", re.MULTILINE | re.DOTALL)
SELECTION = re.compile(r"^• Permission selection requested: (.+?) *$", re.MULTILINE)


def read_settings(settings: Json) -> ModeInForce:
    """Read the mode from a transcript record. An older one has a `sandbox_policy` instead of a profile."""
    if profile := settings.get("permission_profile"):
        files = profile.get("file_system", {})
        may_write = any(entry["access"] == "write" for entry in files.get("entries", ()))
        sandbox = FULL if profile["type"] == "disabled" else WORKSPACE if may_write else READ_ONLY
    else:
        sandbox = settings["sandbox_policy"]["type"]
    approval = settings["approval_policy"]
    return _state(
        sandbox if sandbox in SANDBOX_NAMES else READ_ONLY,
        approval if isinstance(approval, str) else "granular",
        USER if settings.get("approvals_reviewer", USER) == USER else MODEL,
        (settings.get("active_permission_profile") or {}).get("id"),
    )


def _read_screen(screen: str) -> ModeInForce | None:
    """Read a mode chosen before the first turn, when there is no transcript yet."""
    selections = SELECTION.findall(prelude[0]) if (prelude := PRELUDE.search(screen)) else []
    if not selections or len(re.findall("^›", screen, re.MULTILINE)) > 1:
        return None
    return _state(*SELECTIONS.get(selections[-1], (READ_ONLY, ASKS, USER, selections[-1])))


def _read_probe(screen: str) -> ModeInForce | None:
    if not (found := STATUS_LINE.search(f"{screen}\n")):
        return None
    if found[2] not in SHOWN_APPROVALS:  # No flag sets this policy, and the conversation's own may be any.
        return _state(READ_ONLY, ASKS, USER, None)
    sandbox = SHOWN_SANDBOXES.get(found[1])
    return _state(sandbox or READ_ONLY, *SHOWN_APPROVALS[found[2]], None if sandbox else found[1])


def _state(sandbox: str, approval: str, reviewer: str, profile: str | None) -> ModeInForce:
    args = (
        *(("--ask-for-approval", approval) if approval in (ASKS, NEVER) else ()),
        *(_setting("default_permissions", profile) if profile else ("--sandbox", sandbox)),
        *_setting("approvals_reviewer", reviewer),
    )
    own_profile = profile if profile and not profile.startswith(":") else None
    if not own_profile and (mode := OFFERED_MODES.get((sandbox, approval, reviewer))):
        return ModeInForce(mode=mode, args=args)
    may_edit = sandbox != READ_ONLY and approval in (ASKS, NEVER) and not own_profile
    asking = {ASKS: "asks" if reviewer == USER else "auto-reviewed", NEVER: "never asks"}.get(approval, approval)
    name = f"{own_profile or SANDBOX_NAMES[sandbox]}, {asking}"
    return ModeInForce(mode=Mode.ACCEPT_EDITS if may_edit else Mode.MANUAL, name=name, args=args)


def _enforce(context: ModeContext) -> Attachment:
    """Set the reviewer, which the usual flags leave alone. --approve-for-me lasts only until /new."""
    if "--approve-for-me" in context.args:
        settings = {"sandbox_mode": WORKSPACE, "approval_policy": ASKS, "approvals_reviewer": MODEL}
    else:
        settings = {} if "-c" in context.args else {"approvals_reviewer": USER}
    return Attachment(tuple(word for key, value in settings.items() for word in _setting(key, value)))


def _setting(key: str, value: str) -> Arguments:
    return ("-c", f"{key}={json.dumps(value, ensure_ascii=False)}")


MODES = ModeSpec(
    read_screen=_read_screen,
    keys=(),
    is_in_transcript=True,
    enforce=_enforce,
    config_dependent=frozenset({None}),
    probe_args=("-c", 'tui.status_line=["permissions","approval-mode"]'),
    read_probe=_read_probe,
)
