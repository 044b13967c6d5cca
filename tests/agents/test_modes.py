"""Each permission mode that we offer, in the real CLI, and a prompt that is submitted once it runs."""

import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import REPLY, make_harness
from tests.agents.install import binary
from tests.agents.model_steps import Call, Say
from tests.agents.user_files import project
from tests.support.wait import wait_until

NOBODY = 65534
PROMPT = "a line that is submitted\nand another"
CASES = [(cli.id, mode) for cli in CLIS.values() for mode in cli.modes if (cli.id, mode) != ("claude", "bypass")]


def check_mode(harness, mode):
    id = harness.open(permission_mode=mode)
    request, marker = harness.turn(id, PROMPT), harness.cli.modes[mode]
    wait_until(
        lambda: marker in request.text or marker in harness.server.screen(id), explain=lambda: harness.server.screen(id)
    )


def run_claude_as_nobody(server):
    """Runs only the CLI as `nobody`, and from a copy, since that user may be unable to read the checkout."""
    program = shutil.copy(binary("claude"), server.root / "claude")
    server.root.chmod(0o755)
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        # We are an ordinary user, whom the namespace only calls root.
        become = ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
    else:
        become = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        for path in (server.home, *server.home.glob(".claude*"), *server.home.glob(".claude/**/*"), project(server)):
            os.chown(path, NOBODY, NOBODY)
    (server.bin / "claude").unlink()
    server.install("claude", f'#!/bin/sh\nexec {shlex.join([*become, str(program)])} "$@"\n')


@pytest.mark.parametrize(("agent", "mode"), CASES)
def test_a_mode_takes_effect_and_a_prompt_is_submitted(harness, mode):
    check_mode(harness, mode)


def test_claude_takes_bypass_from_a_user_who_is_not_root():
    # Only its owner can enter pytest's temporary folder.
    with tempfile.TemporaryDirectory() as root, make_harness(CLIS["claude"], Path(root)) as harness:
        run_claude_as_nobody(harness.server)
        # Without our hooks and MCP server, whose files only the server's user can read.
        harness.server.configure("[transports.hooks]\nenabled = false\n[transports.mcp]\nenabled = false")
        harness.server.start()
        check_mode(harness, "bypass")
        assert "guide.read" in json.dumps(harness.model.requests[-1].body["system"])


@pytest.mark.parametrize("agent", [cli.id for cli in CLIS.values() if not cli.modes])
def test_a_prompt_is_submitted_to_a_cli_without_modes(harness):
    harness.turn(harness.open(), PROMPT)


@pytest.mark.parametrize("agent", ["copilot"])
def test_copilot_asks_before_an_edit_unless_edits_are_accepted(harness):
    """Copilot's screen shows the same label for both modes."""
    file = project(harness.server) / "log.txt"
    harness.model.script("keep a log", Call("create", {"path": str(file), "file_text": "Calm sea."}), Say(REPLY))

    harness.wait_for_text(harness.open(permission_mode="manual", prompt="keep a log"), "Do you want to")
    assert not file.exists()

    harness.wait_for_text(harness.open(permission_mode="accept_edits", prompt="keep a log"), REPLY)
    assert file.read_text() == "Calm sea."
