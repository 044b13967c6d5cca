"""Starting tasks from the composer: its prompt, files, agents, branches, drafts and presets."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import HeldRequests, Node, box_of, only_node, only_session, open_composer, row_of
from tests.e2e.phone import TOUCH, Phone, size_of
from tests.support.fake_claude import FakeClaude
from tests.support.fakes import install_recorder, recorded_launch
from tests.support.tasks import add_task, tasks_in
from tests.support.wait import wait_until

OPEN = "Control+Shift+Enter"
PASTE = """(field, name) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["the bytes"], name));
    field.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def project(server, repository, start_claude):
    return server.api.post("/api/projects", json={"folder": str(repository.path), "name": "shop"}).json()["id"]


@pytest.fixture
def page(server, open_page, project):
    page = open_page(server)
    page.locator(".project", has_text="shop").click()
    expect(page.locator(".agent-buttons")).to_contain_text("Claude Code")
    return page


def started(server, repository, count=1):
    """Waits for that many tasks with all their agents, and returns the last."""

    def ready():
        tasks = tasks_in(server, repository)
        last = len(tasks) == count and tasks[-1]
        return last and all(each["session"] and each["base"] for each in last["attempts"]) and last

    return wait_until(ready, explain=lambda: tasks_in(server, repository))


@pytest.mark.journey
def test_the_worktree_is_remembered_so_that_a_task_is_type_and_enter(server, page, repository, project):
    page.keyboard.press(OPEN)
    page.get_by_label("In a new worktree").check()
    page.keyboard.type("Please fix the login page")
    expect(page.get_by_label("Named")).to_have_attribute("placeholder", "fix-login-page")
    assert_accessible(page)
    page.get_by_role("button", name="Start", exact=True).click()
    expect(only_node(page).input).to_be_focused()

    page.reload()
    only_node(page).focus()
    held = HeldRequests(page, "**/api/worktrees/offer*")
    page.keyboard.press(OPEN)
    page.keyboard.type("Add search")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("by name\n")
    held.release()

    task = started(server, repository, 2)
    (attempt,) = task["attempts"]
    assert (task["title"], task["project"], attempt["branch"]) == ("Add search", project, "add-search")
    assert FakeClaude(server, attempt["session"]).argv[-1] == "Add search\nby name"
    expect(Node(page, attempt["session"]).input).to_be_focused()


def test_several_ticked_agents_each_make_an_attempt_and_a_preset_keeps_them(server, page, repository):
    install_recorder(server, "copilot")
    repository.git("branch", "next")
    page.set_viewport_size({"width": 1366, "height": 650})
    page.keyboard.press(OPEN)
    dialog = page.get_by_role("dialog")
    page.keyboard.type("Add search")
    dialog.get_by_role("checkbox", name="Copilot").press("Space")
    dialog.get_by_role("group", name="Options of Claude Code").get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_label("From").select_option("next")
    dialog.get_by_text("Set-up:").click()
    dialog.get_by_label("Set-up command").fill("true")
    dialog.get_by_role("button", name="Save as preset").click()
    expect(dialog).to_be_in_viewport(ratio=1)
    assert_accessible(page)
    page.keyboard.type("Both\n")
    expect(dialog).to_contain_text("Saved “Both”")
    dialog.get_by_role("button", name="Start 2 attempts").click()

    def summary(task):
        return [(each["agent"], each["model"], each["base"]) for each in task["attempts"]]

    first = started(server, repository)
    assert summary(first) == [("claude", "sonnet", "next"), ("copilot", None, "next")]
    assert [each["branch"] for each in first["attempts"]] == ["add-search-claude", "add-search-copilot"]
    expect(page.get_by_role("main").get_by_role("region", name="Add search")).to_be_attached()
    page.get_by_role("button", name="Start Both").click()
    assert summary(started(server, repository, 2)) == summary(first)


def test_an_existing_branch_is_checked_out_in_the_worktree(server, page, repository):
    repository.git("branch", "half-done")
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("In a new worktree").check()
    dialog.get_by_label("On", exact=True).select_option("existing")
    dialog.get_by_role("button", name="Start", exact=True).click()
    expect(dialog.get_by_role("alert")).to_have_text("Choose the branch to work on.")
    dialog.get_by_label("Branch", exact=True).select_option("half-done")
    page.keyboard.press("Control+Enter")
    assert started(server, repository)["attempts"][0]["branch"] == "half-done"


def test_pasted_files_outlive_a_reload_and_enter_waits_for_their_upload(server, page):
    prompt = open_composer(page, "Claude Code").get_by_label("Prompt")
    prompt.fill("Read these")
    prompt.evaluate(PASTE, "first.log")
    files = page.get_by_role("list", name="Attached files")
    expect(files.get_by_role("progressbar")).to_have_count(0)
    expect(files).to_have_text("first.log")
    page.reload()
    expect(page.locator(".agent-buttons")).to_contain_text("Claude Code")
    page.keyboard.press(OPEN)
    held = HeldRequests(page, "**/api/uploads*")
    prompt.evaluate(PASTE, "second.log")
    page.keyboard.press("Enter")
    with page.expect_response("**/api/sessions") as response:
        held.release()

    sent = response.value.request.post_data_json
    assert (response.value.status, sent["prompt"]) == (201, "Read these")
    assert [Path(each).read_text() for each in sent["files"]] == ["the bytes"] * 2
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press(OPEN)
    expect(prompt).to_be_empty()
    expect(files).to_have_count(0)


def test_a_prompt_never_goes_to_the_shell_that_was_last_started(server, page):
    page.locator(".agent-buttons").get_by_role("button", name="Shell").click()
    expect(only_node(page).input).to_be_focused()
    page.keyboard.press(OPEN)
    expect(page.get_by_role("checkbox", name="Shell")).to_be_checked()
    with page.expect_response("**/api/sessions") as response:
        page.keyboard.type("Explain this\n")
    assert FakeClaude(server, response.value.json()["id"]).argv[-1] == "Explain this"


def test_a_remembered_worktree_gives_way_in_a_plain_folder_and_a_chosen_one_does_not(server, page, repository):
    install_recorder(server, "copilot")
    dialog = open_composer(page, "Copilot")
    dialog.get_by_label("In a new worktree").check()
    page.keyboard.press("Control+Enter")
    started(server, repository)
    expect(dialog).to_have_count(0)

    page.keyboard.press(OPEN)
    dialog.get_by_label("Folder").fill(str(server.bin))
    with page.expect_response("**/api/sessions") as response:
        page.keyboard.press("Control+Enter")
    assert recorded_launch(server, response.value.json()["id"])
    expect(dialog).to_have_count(0)

    page.keyboard.press(OPEN)
    dialog.get_by_role("checkbox", name="Claude Code").check()
    dialog.get_by_label("Folder").fill(str(server.bin))
    page.keyboard.press("Control+Enter")
    expect(dialog.get_by_role("alert")).to_have_text("The folder is not in a git repository.")


def test_the_prompt_goes_along_to_another_project(server, page, repository, project):
    page.locator(".project", has_text="Home").click()
    page.keyboard.press(OPEN)
    page.keyboard.type("Explain this")
    page.get_by_role("dialog").get_by_label("Project").select_option(project)
    expect(page.get_by_role("dialog").get_by_label("Folder")).to_have_value(str(repository.path))
    page.keyboard.press("Control+Enter")
    agent = FakeClaude(server, only_session(page))
    assert (agent.argv[-1], agent.session["project"]) == ("Explain this", project)


def test_a_new_task_stays_one_in_another_project_and_a_kept_prompt_names_its_own(server, page, repository, project):
    page.locator(".project", has_text="Home").click()
    page.keyboard.press("Control+Shift+B")
    page.get_by_role("button", name="New task", exact=True).click()
    page.keyboard.type("Add search")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Project").select_option(project)
    expect(dialog.get_by_label("In a new worktree")).to_be_checked()
    page.keyboard.press("Escape")

    page.locator(".project", has_text="Home").click()
    page.keyboard.press(OPEN)
    dialog.get_by_role("button", name="Use shop").click()
    page.keyboard.press("Enter")
    assert started(server, repository)["project"] == project


def test_closing_the_composer_stops_a_start_that_waits_for_a_file(server, page):
    prompt = open_composer(page, "Claude Code").get_by_label("Prompt")
    held = HeldRequests(page, "**/api/uploads*")
    prompt.fill("Drop the tables")
    prompt.evaluate(PASTE, "tables.txt")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    page.keyboard.press(OPEN)
    page.keyboard.type(" in test only\n")
    with page.expect_request("**/api/sessions") as sent:
        held.release()
    assert sent.value.post_data_json["prompt"] == "Drop the tables in test only"
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(server.nodes()) == 1


def test_a_slow_start_is_not_repeated_and_leaves_the_next_ones_choices_alone(server, page, repository):
    install_recorder(server, "copilot")
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("In a new worktree").check()
    held = HeldRequests(page, "**/api/tasks")
    with page.expect_request("**/api/tasks"):
        page.keyboard.type("First job\n")
    page.keyboard.press("Escape")
    page.keyboard.press(OPEN)
    expect(dialog).to_contain_text("Making the worktree…")
    page.keyboard.press("Enter")

    dialog.get_by_label("Prompt").fill("Second job")
    dialog.get_by_role("button", name="Only Copilot").click()
    dialog.get_by_label("Named").fill("my-name")
    held.release()
    expect(page.get_by_text("It is ready.")).to_be_visible()
    page.keyboard.press("Enter")
    (attempt,) = started(server, repository, 2)["attempts"]
    assert (attempt["agent"], attempt["branch"]) == ("copilot", "my-name")


def test_trying_again_after_a_lost_reply_makes_no_second_task(server, page, repository):
    page.route("**/api/tasks", lambda route: (route.fetch(), route.abort()), times=1)
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("In a new worktree").check()
    page.keyboard.type("Add search\n")
    expect(dialog.get_by_role("alert")).to_be_visible()
    dialog.get_by_role("button", name="Start", exact=True).click()
    expect(dialog).to_have_count(0)
    assert len(tasks_in(server, repository)) == 1


def test_a_kept_prompt_keeps_its_place_over_a_look_at_another(server, page, repository, project):
    add_task(server, repository.path, "Other work")
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("In a new worktree").check()
    page.keyboard.type("Add search")
    page.keyboard.press("Escape")
    row_of(page, "Other work").click()
    page.get_by_role("button", name="New agent here").click()
    expect(dialog.get_by_label("Folder")).to_have_value(re.compile("other-work$"))
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)

    page.keyboard.press(OPEN)
    expect(dialog.get_by_label("Folder")).to_have_value(str(repository.path))
    expect(dialog.get_by_label("In a new worktree")).to_be_checked()


def test_a_draft_whose_base_is_gone_is_edited_and_started_with_the_rest_of_its_choices(server, page, repository):
    repository.git("branch", "next")
    (notes := server.home / "notes.txt").write_text("notes")
    agents = [{"agent": "claude", "model": "sonnet", "permission_mode": "plan"}]
    options = {"base": "next", "branch": "mine", "files": [str(notes)], "title": "Search", "start": "draft"}
    add_task(server, repository.path, "Add serch", agents, **options)
    repository.git("branch", "--delete", "next")
    row_of(page, "Search").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Start").click()
    expect(dialog.get_by_text("There is no branch")).to_have_count(1)

    dialog.get_by_role("button", name="Edit…").click()
    expect(dialog.get_by_label("From")).to_contain_text("next (gone)")
    dialog.get_by_label("From").select_option("main")
    dialog.get_by_role("textbox", name="Prompt").fill("Add search")
    with page.expect_request("**/api/tasks") as sent:
        page.keyboard.press("Enter")

    task = started(server, repository)
    (attempt,) = task["attempts"]
    assert (task["title"], task["prompt"], attempt["branch"]) == ("Search", "Add search", "mine")
    assert (attempt["model"], attempt["permission_mode"]) == ("sonnet", "plan")
    assert sent.value.post_data_json["files"] == [str(notes)]


def edit_draft(page, title):
    row_of(page, title).click()
    page.get_by_role("button", name="Edit…").click()
    expect(dialog := page.get_by_role("dialog", name="Edit the draft")).to_be_visible()
    return dialog, dialog.get_by_role("textbox", name="Prompt")


def test_an_unfinished_edit_of_a_draft_is_kept_apart_from_a_new_task_until_it_is_discarded(server, page, repository):
    add_task(server, repository.path, "Precious", branch="precious", start="draft")
    dialog, prompt = edit_draft(page, "Precious")
    page.keyboard.type(" work")
    prompt.evaluate(PASTE, "spec.txt")
    expect(dialog).to_contain_text("spec.txt")
    expect(dialog.get_by_role("progressbar")).to_have_count(0)
    page.keyboard.press("Escape")

    open_composer(page, "Claude Code").get_by_label("In a new worktree").check()
    with page.expect_request("**/api/tasks") as sent:
        page.keyboard.type("Add search\n")
    assert (sent.value.post_data_json["prompt"], sent.value.post_data_json["files"]) == ("Add search", [])
    assert started(server, repository, 2)["attempts"][0]["branch"] == "add-search"

    edit_draft(page, "Precious")
    expect(prompt).to_have_value("Precious work")
    expect(dialog).to_contain_text("spec.txt")
    HeldRequests(page, "**/uploads*")
    prompt.evaluate(PASTE, "late.txt")
    expect(dialog.get_by_role("progressbar")).to_be_visible()
    dialog.get_by_role("button", name="Discard changes").click()
    edit_draft(page, "Precious")
    expect(prompt).to_have_value("Precious")
    expect(dialog.get_by_role("list", name="Attached files")).to_have_count(0)

    prompt.fill("")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("A draft needs a prompt")


def test_an_edit_keeps_its_folder_and_branch_when_its_project_is_removed(server, page, repository, project):
    add_task(server, repository.path, "Precious", branch="precious", start="draft")
    dialog, _ = edit_draft(page, "Precious")
    page.keyboard.type(" work")
    server.api.delete(f"/api/projects/{project}").raise_for_status()
    expect(dialog).to_have_count(0)

    edit_draft(page, "Precious")
    page.keyboard.press("Enter")
    wait_until(lambda: [each["state"] for each in tasks_in(server, repository)] == ["running"])
    (task,) = tasks_in(server, repository)
    assert (task["prompt"], task["attempts"][0]["branch"]) == ("Precious work", "precious")


def test_an_edit_ends_when_another_tab_discards_it_and_is_locked_while_it_is_saved(server, page, repository):
    add_task(server, repository.path, "Precious", branch="precious", start="draft")
    dialog, prompt = edit_draft(page, "Precious")
    (other := page.context.new_page()).goto(page.url)
    edit_draft(other, "Precious")[0].get_by_role("button", name="Discard changes").click()
    expect(dialog).to_have_count(0)

    page.bring_to_front()
    edit_draft(page, "Precious")
    expect(dialog.get_by_label("Named")).to_have_value("precious")
    HeldRequests(page, "**/api/tasks")
    dialog.get_by_role("button", name="Save as draft").click()
    expect(prompt).not_to_be_editable()
    expect(dialog.get_by_role("button", name="Discard changes")).to_have_count(0)


def test_a_start_that_fails_after_the_composer_was_closed_says_so(server, page):
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("Folder").fill("~/nowhere")
    held = HeldRequests(page, "**/api/sessions")
    with page.expect_request("**/api/sessions"):
        page.keyboard.press("Control+Enter")
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    held.release()
    expect(page.get_by_role("alert")).to_contain_text("nowhere")


def test_a_phone_saves_a_draft_starts_it_and_can_read_its_terminal(server, open_page, repository, project):
    phone = Phone(page := open_page(server, **TOUCH))
    phone.tap("New task…")
    expect(dialog := page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(dialog).to_have_count(0)
    phone.tap("New task…")
    dialog.get_by_label("Project").select_option(project)
    dialog.get_by_label("In a new worktree").check()
    dialog.get_by_label("Prompt").tap()
    page.keyboard.type("Fix the lamp\nsoon")
    expect(dialog.get_by_label("Prompt")).to_have_value("Fix the lamp\nsoon")
    assert_accessible(page)
    phone.tap("Save as draft")

    expect(dialog).to_have_count(0)
    expect(row_of(page, "Fix the lamp")).to_contain_text("Draft")
    phone.assert_touch_friendly()
    phone.tap("Fix the lamp")
    expect(dialog.get_by_role("region", name="Prompt")).to_contain_text("soon")
    assert_accessible(page)
    phone.tap("Start")

    session = started(server, repository)["attempts"][0]["session"]
    wait_until(lambda: size_of(server, session)[0] == (390 - 20) // 8)
    wait_until(lambda: box_of(phone.rows.first)["height"] == 18)
    phone.tap("Back to sessions")
    wait_until(lambda: size_of(server, session)[0] > 80)
