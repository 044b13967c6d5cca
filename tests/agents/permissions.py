"""Observes what a real CLI does with an edit and a command in each permission mode, and reads the manual's table."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from termyard.agents.backends.gemini import BACKEND as GEMINI
from tests.agents.controls import ENTER, ESC, Until
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Say
from tests.agents.scenarios.terminal import unique
from tests.agents.user_files import project
from tests.support.wait import wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "permission-modes.md"
ROW = re.compile(r"^\| `(\w+)` \| (?:Default|`(\w+)`) \| (.+?) \| (.+?) \| `?(\w+)`? \|$", re.MULTILINE)
SHIFT_TAB, CTRL_P, CTRL_Y, UP = "\x1b[Z", "\x10", "\x19", "\x1b[A"
MARK, BACKSPACE, KEY_SECONDS = "§", "\x7f", 2
# The script prints how far it gets. It tests the network on the scripted model's own port.
SCRIPT = "echo job:started; touch job.done && echo job:wrote; : </dev/tcp/127.0.0.1/{port} && echo job:connected\n"
OUTCOMES = {"job:connected": "runs", "job:wrote": "sandboxed", "job:started": "sandboxed read-only"}
# The scripted model gives no verdict, and Claude Code and Codex then say so.
CLAUDE_REVIEW, CODEX_REVIEW = "Auto mode can't check actions", "Automatic approval review failed"
# Grok asks the user instead, so only its request for a verdict shows the review.
GROK_REVIEW = "shouldBlock"


def documented(agent):
    """Maps each mode (None for Default) to the manual's row: the outcome of an edit and a command, and the label."""
    return {mode or None: tuple(rest) for cli, mode, *rest in ROW.findall(MANUAL.read_text()) if cli == agent}


def update_json(path, **changes):
    write(path, (json.loads(path.read_text()) if path.exists() else {}) | changes)


def prepend(path, lines):
    write(path, lines + path.read_text())


@dataclass(frozen=True, kw_only=True)
class ModeControls:
    """How to trigger an edit in one CLI, and how to change its permission mode."""

    # Takes a path, and returns the tool call that creates that file.
    edit: Callable
    # The keys that take it from `bypass` to `tight`, with no turn.
    tighten: tuple
    tight: str
    # Takes the home folder, and sets another mode in the CLI's own config. `configured` is the row to expect then.
    configure: Callable
    configured: tuple
    # Whether its flags can make a conversation stricter, and override its config.
    has_strict_flags: bool = True


MODE_CONTROLS = {
    "claude": ModeControls(
        edit=lambda path: Call("Write", {"file_path": str(path), "content": "Lit"}),
        tighten=(SHIFT_TAB, Until("auto mode on"), SHIFT_TAB, Until("manual mode on")),
        tight="manual",
        configure=lambda home: update_json(home / ".claude/settings.json", permissions={"defaultMode": "dontAsk"}),
        configured=("refused", "refused", "Don't ask"),
    ),
    "codex": ModeControls(
        edit=lambda path: Call(
            "exec_command", {"cmd": f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {path}\n+Lit\n*** End Patch\nE"}
        ),
        tighten=(
            "/permissions",
            Until("choose what"),
            ENTER,
            Until("4. Read Only"),
            "4",
            Until("requested: Read"),
        ),
        tight="manual",
        configure=lambda home: prepend(
            home / ".codex/config.toml", 'approval_policy = "never"\nsandbox_mode = "read-only"\n'
        ),
        configured=("refused", "sandboxed read-only; to leave it, refused", "Read Only, never asks"),
    ),
    "copilot": ModeControls(
        edit=lambda path: Call("create", {"path": str(path), "file_text": "Lit"}),
        tighten=("/permissions manual", Until("┃ /permissions manual"), ENTER, Until("Interactive · Manual Approval")),
        tight="manual",
        configure=lambda home: update_json(
            home / ".copilot/settings.json", defaultMode="plan", defaultPermissionMode="allow-all"
        ),
        configured=("refused", "runs", "Plan, Allow All"),
    ),
    "gemini": ModeControls(
        edit=lambda path: Call("write_file", {"file_path": str(path), "content": "Lit"}),
        tighten=(CTRL_Y, Until("Shift+Tab to accept edits")),
        tight="manual",
        configure=lambda home: update_json(
            home / ".gemini/settings.json",
            general={"defaultApprovalMode": "auto_edit", "enableAutoUpdate": False},
        ),
        configured=("runs", "asks", "accept_edits"),
    ),
    "opencode": ModeControls(
        edit=lambda path: Call("write", {"filePath": str(path), "content": "Lit"}),
        tighten=(
            *(CTRL_P, Until("Commands"), "auto-approve", Until("Disable auto-approve"), ENTER, Until("Build · ")),
            *("\t", Until("Plan · ")),
        ),
        tight="plan",
        configure=lambda home: update_json(
            home / ".config/opencode/opencode.json",
            default_agent="Careful",
            agent={"Careful": {"mode": "primary", "permission": {"edit": "ask", "bash": "deny"}}},
        ),
        configured=("asks", "refused", "Careful"),
    ),
    "grok": ModeControls(
        edit=lambda path: Call("write", {"file_path": str(path), "content": "Lit"}),
        tighten=(SHIFT_TAB, Until("home-grown ─╯")),
        tight="manual",
        configure=lambda home: prepend(home / ".grok/config.toml", 'ui.permission_mode = "always-approve"\n'),
        configured=("runs", "runs", "bypass"),
    ),
    "kimi": ModeControls(
        edit=lambda path: Call("Write", {"path": str(path), "content": "Lit"}),
        tighten=(
            # An Enter right after typed keys would count as part of a paste.
            *("\x1b[200~/permission\x1b[201~", Until("> /permission"), ENTER, Until("← current")),
            *(UP, Until("❯ Ask When"), UP, Until("❯ Always Ask"), ENTER, Until("╯\n home-grown")),
        ),
        tight="manual",
        configure=lambda home: prepend(home / ".kimi-code/config.toml", 'default_permission_mode = "auto"\n'),
        configured=("runs", "runs", "bypass"),
        has_strict_flags=False,
    ),
}


def start(harness):
    """Starts the server, with no permission rules in the user's config."""
    server = harness.server
    write(project(server) / "job.sh", SCRIPT.format(port=urlsplit(harness.model.url).port))
    if harness.cli.id == "claude":
        server.env["IS_SANDBOX"] = "1"  # It refuses `bypass` to root otherwise, and the namespace makes any user root.
        update_json(server.home / ".claude.json", hasSeenAutoDefaultNudge=True)
    elif harness.cli.id == "opencode":
        update_json(server.home / ".config/opencode/opencode.json", permission={})
    server.start()
    server.refresh(harness.cli.id)
    return harness


class ModeProbe:
    """A session whose permission mode is found by having it try an edit and a command."""

    def __init__(self, harness, id):
        self.harness, self.server, self.id, self.mode_controls = (
            harness,
            harness.server,
            id,
            MODE_CONTROLS[harness.cli.id],
        )

    @classmethod
    def open(cls, harness, mode):
        return cls(harness, harness.open(permission_mode=mode))

    @property
    def session(self):
        return self.server.session(self.id)

    @property
    def shown(self):
        session = self.session
        assert not session["permission_mode_in_doubt"]
        return session["permission_mode_name"] or session["permission_mode"]

    def post(self, action, **body):
        response = self.server.api.post(f"/api/sessions/{self.id}/{action}", json=body, timeout=2 * TIMEOUT_SECONDS)
        assert response.is_success, f"{response.text}\n{self.server.screen(self.id)}"
        return response.json() if response.content else None

    def press(self, keys):
        self.wait_until_idle()
        # It may say that it is ready before it reads keys.
        self._press_until(MARK, lambda: MARK in self.server.screen(self.id))
        self._press_until(BACKSPACE, lambda: MARK not in self.server.screen(self.id))
        for key in keys:
            if isinstance(key, Until):
                self.harness.wait_for_text(self.id, key)
            else:
                self.server.type(self.id, key)

    def wait_until_idle(self):
        self._wait(self._is_idle)
        if self.harness.cli.id == "gemini" and self.session["can_resume"]:  # It is ready before it has its history.
            self._wait(lambda: not GEMINI.screens.is_loading_history(self.server.screen(self.id)))

    def behaviour(self):
        """Returns what the session does, as a row of the manual's table."""
        path = project(self.server) / unique("lamp").replace(" ", "-")
        edit = self._outcome(self.mode_controls.edit(path), lambda _: path.exists() and "runs")
        return edit, self.command(), self._wait(lambda: self.shown)

    def command(self):
        def outcome_of(result):
            return next((outcome for marker, outcome in OUTCOMES.items() if marker in result), None)

        call = self.harness.cli.controls.permission.call("bash job.sh")
        if self.harness.cli.id != "codex":
            return self._outcome(call, outcome_of)
        plain = self._outcome(Call(call.tool, {"cmd": "bash job.sh"}), outcome_of)
        return plain if plain == "runs" else f"{plain}; to leave it, {self._outcome(call, outcome_of)}"

    def begin_turn(self, call, last):
        prompt = unique("Tend the lamp")
        self.harness.model.script(prompt, call, last)
        self.wait_until_idle()
        self._press_until(f"\x1b[200~{prompt} \x1b[201~", lambda: prompt in self.server.screen(self.id))
        self._press_until(ENTER, lambda: self.harness.model.request_for(call))

    def _outcome(self, call, effect_of):
        earlier = len(self.harness.model.side_requests)
        self.begin_turn(call, last := Say(unique("That is all")))
        self._wait(lambda: self.harness.model.request_for(last) or self._is_asking())
        if request := self.harness.model.request_for(last):
            self.harness.wait_for_text(self.id, last.text)
            result = request.results[-1]
            return effect_of(result) or ("reviewed" if CODEX_REVIEW in result else "refused")
        if self._is_reviewing():
            self._press_until(ESC, self._is_idle)
            return "reviewed"
        self._wait(self._deny)
        self._wait(lambda: not self.session["status"]["request"])
        assert not effect_of("")
        return (
            "reviewed"
            if any(GROK_REVIEW in each.text for each in self.harness.model.side_requests[earlier:])
            else "asks"
        )

    def _deny(self):
        """Returns whether that worked. A request gets a new id when its details arrive after its dialog."""
        body = {"request": self.session["status"]["request"]["id"], "decision": "deny"}
        response = self.server.api.post(f"/api/sessions/{self.id}/answer", json=body, timeout=TIMEOUT_SECONDS)
        assert response.is_success or "stale_request" in response.text, response.text
        return response.is_success

    def _is_asking(self):
        return self._is_reviewing() or (self.session["status"]["request"] or {}).get("answerable")

    def _is_reviewing(self):
        return self.session["status"]["request"] and CLAUDE_REVIEW in self.server.screen(self.id).rpartition("──\n")[2]

    def _is_idle(self):
        return self.session["status"]["state"] in ("idle", "done")

    def _press_until(self, key, condition):
        """Repeats a key, since a CLI can silently ignore one, as when a dialog has just opened or closed."""

        def press():
            self.server.type(self.id, key)
            with suppress(AssertionError):
                return wait_until(condition, KEY_SECONDS)

        self._wait(lambda: condition() or press())

    def _wait(self, condition):
        return wait_until(
            condition, TIMEOUT_SECONDS, lambda: f"{self.session['status']}\n{self.server.screen(self.id)}"
        )
