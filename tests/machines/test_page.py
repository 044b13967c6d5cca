"""The page on a hub, working with sessions on another machine."""

import psutil
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, choose_in_menu, only_node, open_composer, open_settings, row_of
from tests.e2e.tasks import Workspace
from tests.support.alert_receiver import AlertReceiver
from tests.support.claude_driver import install_claude
from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.machine import wait_for_machine
from tests.support.wait import wait_until


def test_launch_type_approve_read_a_diff_and_recover_from_a_lost_connection(gpu, stopped_hub, open_page):
    gpu.configure("port = 7420")  # For when its user runs it by hand.
    Repository.create(gpu.home / "model")
    hub = stopped_hub.start()
    page = open_page(hub)

    page.get_by_role("button", name="Add project on gpu").click()
    page.get_by_role("dialog").get_by_label("Folder").fill("~/mod")
    page.get_by_role("option", name="model").click()
    page.get_by_role("dialog").get_by_role("button", name="Add project").click()
    expect(page.get_by_role("heading", name="Start a session on gpu")).to_be_visible()
    page.get_by_role("button", name="Shell").click()
    shell = only_node(page)
    shell.shows("$")
    shell.run("pwd; echo a change from afar >> README.md")
    shell.shows("gpu/home/model")
    (session,) = gpu.connect_api().api.get("/api/sessions").json()["sessions"]
    assert psutil.Process(gpu.running["pid"]).net_connections("inet") == []
    assert not (hub.data / "sessions" / session["id"]).exists()

    choose_in_menu(shell, "Show changes")
    expect(page.locator(".diff").get_by_text("a change from afar", exact=True)).to_be_visible()
    page.keyboard.press("Control+Shift+O")

    install_claude(gpu)
    open_composer(page, "Claude Code").get_by_role("button", name="Start").click()
    expect(row_of(page, "Claude Code")).to_be_visible()
    claude = FakeClaude(gpu, gpu.api.get("/api/sessions").json()["sessions"][-1]["id"])
    page.get_by_role("button", name="Home", exact=True).first.click()
    claude.report("state=working")
    claude.begin_hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make train"})
    row = row_of(page, "Claude Code")
    expect(row).to_contain_text("gpu · model")
    row.get_by_role("button", name="Allow").click()
    wait_until(lambda: any('"allow"' in path.read_text() for path in claude._folder.glob("[0-9]*")))

    row_of(page, "Shell").click()
    shell.focus()
    with AlertReceiver() as ntfy:
        hub.api.put("/api/alerts/webhook", json={"url": ntfy.url, "include_text": True}).raise_for_status()
        gpu.proxy.hold()
        page.keyboard.type("echo stale\n")
        machine = page.get_by_role("region", name="Machine gpu")
        expect(machine).to_contain_text("not responding")
        expect(page.get_by_role("status").filter(has_text="gpu is offline")).to_be_visible()
        expect(row_of(page, "Shell")).to_contain_text("offline")
        assert_accessible(page)
        gpu.type(session["id"], "echo mean''while\r")
        gpu.hook(claude.id, {"state": "error", "message": "Out of memory"})

        gpu.proxy.release(loses_connections=True)
        wait_for_machine(hub, "online")
        shell.shows_line("meanwhile")
        wait_until(lambda: "Out of memory" in ntfy.texts())
        assert ntfy.posts[-1].title == "model on gpu: Claude Code has failed"

    shell.run("echo $$")
    shell.shows_line(str(session["pid"]))
    assert "stale" not in hub.screen(session["id"], scrollback=True)


def test_a_task_with_a_file_starts_on_the_machine_and_has_a_workspace_there(gpu, stopped_hub, open_page):
    repository = Repository.create(gpu.home / "model")
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    install_claude(gpu.connect_api())
    hub.api.post("/api/projects", params={"machine": "gpu"}, json={"folder": "~/model"}).raise_for_status()
    page = open_page(hub)
    page.locator(".project", has_text="model").click()

    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("Prompt").fill("Lower the loss")
    dialog.locator("input[type=file]").set_input_files({"name": "loss.csv", "mimeType": "text/csv", "buffer": b"0.9"})
    dialog.get_by_label("In a new worktree").check()
    with page.expect_response("**/api/tasks") as reply:
        dialog.get_by_role("button", name="Start", exact=True).click()
    (upload,) = gpu.data.rglob("*loss.csv")
    assert (reply.value.status, reply.value.request.post_data_json["files"]) == (201, [str(upload)])
    assert "lower-loss" in repository.git("branch")

    row_of(page, "Lower the loss").click()
    expect(Workspace(page).title).to_contain_text("gpu · model")
    page.keyboard.press("Control+Shift+S")
    page.keyboard.type("echo a change from afar >> README.md\n")
    expect(Workspace(page).diff).to_contain_text("a change from afar")
    page.keyboard.press("Control+Shift+B")
    expect(page.locator(".board")).to_contain_text("Lower the loss")


def test_settings_are_of_the_shown_machine_and_a_phone_fits_its_terminal(gpu, stopped_hub, open_page):
    gpu.configure('[agents.trainer]\ncommand = "cat"')
    hub = stopped_hub.start()
    wait_for_machine(hub, "online")
    id, page = hub.open_shell(machine="gpu", cwd="~")["id"], open_page(hub)
    expect(open_settings(page).get_by_role("listitem").first).not_to_contain_text("trainer")
    page.keyboard.press("Escape")

    row_of(page, "Shell").click()
    open_settings(page).get_by_label("Enable trainer").click()
    wait_until(lambda: "enabled = false" in gpu.config.read_text())

    phone = open_page(hub, viewport=PHONE, has_touch=True, is_mobile=True)
    phone.get_by_role("button", name="Shell", exact=True).tap()
    Node(phone, id).shows("$")
    wait_until(lambda: hub.session(id)["cols"] < 60)
    phone.close()
    wait_until(lambda: hub.session(id)["cols"] == 100)
