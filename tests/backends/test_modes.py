"""Reading a CLI's permission mode off its screen and out of its records."""

import json
from pathlib import Path

import pytest

from termyard.agents.arguments import Attachment
from termyard.agents.backends.codex.modes import read_settings
from termyard.agents.modes import ModeContext
from termyard.agents.registry import known_backends
from termyard.model.choices import Mode, ModeInForce
from termyard.model.errors import Invalid
from termyard.sessions.record import KnownMode

FOLDER, RULE = Path(__file__).parent, "─" * 40
BANNER = "  >_ OpenAI Codex (v1)\n"
CHOSEN = "• Permission selection requested: "


def read(agent, screen):
    reading = known_backends()[agent].modes.read_screen(screen)
    return reading and (reading.name or reading.mode)


def enforce(agent, home, *args, other_args=(), env=(), has_prompt=False):
    env = {"HOME": str(home), **dict(env)}
    site = ModeContext(
        args=args, other_args=Attachment(other_args), env=env, cwd=home, is_resumed=False, has_prompt=has_prompt
    )
    return known_backends()[agent].modes.enforce(site)


@pytest.mark.parametrize(
    ("agent", "screen", "shown"),
    [
        ("claude", f"{RULE} Title ──\n❯ two\n  lines\n{RULE}\n  my status line\n  ⏵⏵ accept edits", "accept_edits"),
        ("claude", f"{RULE}\n❯\n{RULE}\n  ? for shortcuts", "manual"),
        ("claude", f"{RULE}\n!\n{RULE}\n  ! for shell mode", None),
        ("codex", f"{BANNER}{CHOSEN}Full Access\n{CHOSEN}Read Only\n› Ask Codex", "manual"),
        ("codex", f"{BANNER}{CHOSEN}mine\n› Ask Codex", "mine, asks"),
        ("copilot", "╹▀▀▀\n Autopilot · Allow All · / commands", "Autopilot, Allow All"),
        ("copilot", "╹▀▀▀\n Interactive · Manual  · / a-model", "manual"),
        ("copilot", "╹▀▀▀\n ← open sidebar · Plan · Allow a-model", "Plan, Allow All"),
        ("copilot", (FOLDER / "copilot_samples/ready.txt").read_text(), "manual"),
        ("gemini", f"{RULE}\n plan Shift+Tab to manual\n  1 skill\n▄▄▄\n > Type", "plan"),
        ("opencode", "  ┃  Plan auto · a model\n  ╹▀▀▀", "Plan, auto-approved"),
        ("opencode", "      ┃  Build auto · a model\n      ╹▀▀▀\n  /folder      1.19.5", "bypass"),
    ],
)
def test_the_mode_is_read_off_the_screen(agent, screen, shown):
    assert read(agent, screen) == shown


@pytest.mark.parametrize(
    ("agent", "screen"),
    [
        ("claude", f"❯ Go\n{RULE}\n Bash command\n  ⏵⏵ bypass permissions on\n Do you want to proceed?"),
        ("claude", f"● Look:\n  {RULE}\n  ❯\n  {RULE}\n  ⏵⏵ bypass permissions on"),
        ("codex", f"{BANNER}› Go\n{CHOSEN}Full Access\n› Ask Codex"),
        ("copilot", " ● Look:\n   ╹▀▀▀\n   Interactive · Allow All"),
        ("copilot", "╹▀▀▀\n ◎ Reading · Interactive · Allow All · 68 B esc interrupt"),
        ("gemini", f"✦ Look:\n  {RULE}\n  YOLO Ctrl+Y"),
        ("opencode", "     ┃  Build auto · a model\n     ╹▀▀▀\n  ┃  Permission required"),
    ],
)
def test_what_the_model_writes_is_not_taken_for_a_mode(agent, screen):
    assert read(agent, screen) is None


def test_custom_codex_settings_are_named_and_count_as_a_stricter_mode():
    reading = read_settings({"approval_policy": "never", "sandbox_policy": {"type": "workspace-write"}})
    assert (reading.name, reading.mode, reading.choice) == ("Workspace, never asks", "accept_edits", None)
    assert reading.args[:4] == ("--ask-for-approval", "never", "--sandbox", "workspace-write")


def test_claudes_plan_never_replaces_the_users_own_settings(tmp_path):
    assert "useAutoModeDuringPlan" in enforce("claude", tmp_path, "--permission-mode", "plan").args[1]
    assert enforce("claude", tmp_path, "--permission-mode", "plan", other_args=("--settings=a.json",)) == Attachment()


def test_copilot_gets_no_first_prompt_that_it_would_take_in_a_looser_mode(tmp_path):
    (tmp_path / ".copilot").mkdir()
    (tmp_path / ".copilot/settings.json").write_text('\ufeff// Mine\r\n{"defaultPermissionMode": "allow-all",}')
    with pytest.raises(Invalid, match="defaultPermissionMode"):
        enforce("copilot", tmp_path, "--mode", "interactive", has_prompt=True)
    assert enforce("copilot", tmp_path, "--allow-all", has_prompt=True) == Attachment()


@pytest.mark.parametrize(
    ("permission", "commands"),
    [
        ("deny", {"*": "deny"}),
        ({"*": "deny", "bash": "allow"}, {"*": "ask"}),
        ({"bash": {"*": "allow", "ls *": "allow", "rm *": "deny"}}, {"*": "ask", "ls *": "allow", "rm *": "deny"}),
    ],
)
def test_opencodes_plan_asks_and_keeps_the_users_rules_and_variable(tmp_path, permission, commands):
    (tmp_path / "opencode.jsonc").write_text(json.dumps({"permission": permission}))
    env = enforce("opencode", tmp_path, "--agent", "plan", env={"OPENCODE_CONFIG_CONTENT": '{"model": "a/b"}'}).env
    config = json.loads(env["OPENCODE_CONFIG_CONTENT"])
    assert (config["model"], config["agent"]["plan"]["permission"]["bash"]) == ("a/b", commands)


@pytest.mark.parametrize(
    ("known", "offered", "kept", "for_children"),
    [
        ("bypass", "plan manual bypass", "manual", None),
        ("plan", "plan manual bypass", "plan", "plan"),
        ("bypass", "plan bypass", "plan", None),
        ("bypass", "bypass", None, None),
        (None, "plan manual", "manual", None),
    ],
)
def test_an_uncertain_mode_falls_back_to_one_that_asks(known, offered, kept, for_children):
    mode = KnownMode(launched=ModeInForce(mode=known), is_used=True, is_in_doubt=True)
    assert (mode.to_keep([Mode(each) for each in offered.split()]).mode, mode.for_children) == (kept, for_children)


def test_opencodes_mode_is_uncertain_only_when_its_footer_wraps():
    is_cut_off = known_backends()["opencode"].modes.is_cut_off
    assert is_cut_off("  ┃  Build ·home-\n  ┃  auto   grown\n  ╹" + "▀" * 30)
    assert not is_cut_off("  ┃  Build · m\n  ╹" + "▀" * 30)
    assert not is_cut_off("  ┃  Shell\n  ╹" + "▀" * 80)
