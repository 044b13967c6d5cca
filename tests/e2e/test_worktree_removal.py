"""The dialog that removes a worktree, and a diff whose session moves to another checkout."""

import os
import shutil

from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, choose_in_menu
from tests.e2e.palette import run_command
from tests.support.diffs import Diff
from tests.support.git import Repository
from tests.support.worktrees import start


def test_a_removal_names_what_needs_the_worktree_and_cannot_be_called_off(server, open_page, tmp_path):
    repository = Repository.create(tmp_path / "app")
    session = start(server, repository.path, "spike", launch={"title": "Try an idea"}).json()
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    server.api.post("/api/presets", json={"label": "Spike", "agent": "shell", "cwd": session["cwd"]}).raise_for_status()
    os.mkfifo(gate := tmp_path / "gate")
    slow = f'case "$*" in *"worktree remove"*) read go < {gate};; esac'
    server.install("git", f'#!/bin/sh\n{slow}\nexec {shutil.which("git")} "$@"\n')
    page = open_page(server)
    expect(page.get_by_role("main")).to_be_visible()
    run_command(page, "Worktrees…")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Needed by 1 closed session, 1 preset")
    dialog.get_by_role("button", name="Remove spike").click()
    expect(dialog.get_by_role("listitem")).to_have_text(["Try an idea (closed session)", "Spike (preset)"])
    expect(dialog).not_to_contain_text("Nothing will be lost")
    assert_accessible(page)

    dialog.get_by_role("button", name="Remove", exact=True).click()
    with gate.open("w"):
        expect(dialog.get_by_role("button", name="Keep it")).to_be_disabled()
        page.keyboard.press("Escape")
        expect(dialog.get_by_role("button", name="Removing…")).to_be_visible()
    expect(dialog).to_contain_text("There are none yet.")


def test_an_open_diff_follows_its_session(server, open_page, tmp_path):
    first, second = (Repository.create(tmp_path / name) for name in ("first", "second"))
    first.write({"before.txt": "1\n"})
    second.write({"after.txt": "1\n"})
    session = server.open_shell(cwd=str(first.path))["id"]
    page = open_page(server)
    choose_in_menu(Node(page, session), "Put its diff on the canvas")
    diff = page.locator(f"[data-node-id='{Diff(server, session).node['id']}']")
    expect(diff).to_contain_text("before.txt")

    server.type(session, "cd ../second\r")

    expect(diff).to_contain_text("after.txt")
    expect(diff).not_to_contain_text("before.txt")
