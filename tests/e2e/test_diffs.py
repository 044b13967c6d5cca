"""The diff view: reading changes, writing comments and sending them to an agent."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, HeldRequests, Node, box_of, centre_of, choose_in_menu, drag, zoom_to
from tests.support.diffs import Diff
from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.wait import wait_until


def program(count, changed=lambda number: False, name="value"):
    return "".join(f'{name}_{n} = {"load" if changed(n) else "read"}("{n}")  # a remark\n' for n in range(1, count + 1))


@pytest.fixture
def repository(tmp_path):
    repository = Repository.create(tmp_path / "repo", {"a.py": program(100), "src/b.py": program(300, name="other")})
    repository.write({"a.py": program(100, lambda n: n == 50), "src/b.py": program(300, lambda n: n % 5 == 0, "other")})
    return repository


@pytest.fixture
def agent(server, repository):
    agent = FakeClaude.open(server, cwd=str(repository.path), cols=40, rows=8)
    agent.print("\x1b[?2004hready")
    server.wait_for_text(agent.id, "ready")
    agent.report("state=idle")
    return agent


class DiffView:
    def __init__(self, page):
        self.page = page
        self.element = page.locator(".diff")
        self.column = page.get_by_role("region", name="Changes", exact=True)
        self.field = page.get_by_role("textbox", name="Comment", exact=True)

    @classmethod
    def opened(cls, page, session):
        choose_in_menu(Node(page, session), "Put its diff on the canvas")
        view = cls(page)
        expect(view.line('value_50 = load("50")')).to_be_visible()
        return view

    def line(self, text):
        return self.element.locator(".cm-line", has_text=text)

    def number_beside(self, text):
        """Returns a point in the gutter beside the line."""
        self.line(text).hover()
        box = box_of(self.line(text))
        return box["x"] - 25, box["y"] + 6

    def comment(self, place):
        return self.element.get_by_role("article", name=f"Comment on {place}", exact=True)

    def write(self, text):
        expect(self.field).to_be_focused()
        self.page.keyboard.type(text)
        self.page.keyboard.press("Control+Enter")
        expect(self.field).to_have_count(0)

    def button(self, name):
        return self.element.get_by_role("button", name=name)


@pytest.mark.journey
def test_comments_are_written_shared_and_sent(server, open_page, agent):
    page = open_page(server)
    view = DiffView.opened(page, agent.id)
    expect(view.line("value_50 = load").locator(".diff-word")).to_have_text("load")
    expect(view.line("value_50 = load").locator(".code-string")).to_have_text('"50"')

    zoom_to(page, 75)
    page.mouse.dblclick(*centre_of(view.line("value_50 = load").locator(".diff-word")))
    wait_until(lambda: page.evaluate("getSelection().toString()") == "load")
    page.mouse.click(*view.number_beside("value_50 = read"))
    view.write("Why not read?")
    zoom_to(page, 100)
    drag(page, view.number_beside("value_47 ="), view.number_beside("value_49 ="))
    view.write("Merge <b>these</b>.")
    other = DiffView(open_page(server))
    expect(other.comment("old line 50")).to_contain_text("Why not read?")
    expect(other.comment("lines 47–49")).to_contain_text("Merge <b>these</b>.")

    view.comment("old line 50").get_by_role("button", name="Edit comment").click()
    view.write(" It was faster.")
    expect(other.comment("old line 50")).to_contain_text("Why not read? It was faster.")
    view.comment("lines 47–49").get_by_role("button", name="Remove comment").click()
    expect(other.comment("lines 47–49")).to_have_count(0)
    other.page.close()
    page.locator(".notice").get_by_role("button", name="Undo").click()
    expect(view.comment("lines 47–49")).to_be_visible()

    agent.show_permission("rm -r build")
    view.button("Send to agent").click()
    page.keyboard.type("Nearly there.")
    view.button("Send 2 comments").click()
    expect(view.element.get_by_role("alert")).to_contain_text("waiting for an answer")
    assert_accessible(page)

    agent.show_box("my draft")
    wait_until(lambda: not agent.session["status"]["request"])
    view.button("Send 2 comments").click()
    expect(view.element).to_contain_text("has a draft in its box, “my draft”")
    view.button("Clear it and send").dblclick()
    expect(view.element.get_by_role("article")).to_have_count(0)
    expect(page.locator(".notice", has_text="Cleared this draft: my draft")).to_be_visible()
    (prompt,) = agent.prompts
    assert all(part in prompt for part in ("Nearly there.", "a.py, lines 47-49:", 'value_50 = read("50")'))


def test_the_next_comment_can_be_begun_while_one_is_being_saved(server, open_page, agent):
    page = open_page(server)
    view = DiffView.opened(page, agent.id)
    held = HeldRequests(page, "**/api/diffs/*/comments")
    page.mouse.click(*view.number_beside("value_50 = load"))
    view.field.fill("Too low.")
    page.keyboard.press("Control+Enter")
    expect(view.field).not_to_be_editable()

    page.mouse.click(*view.number_beside("value_47 ="))
    expect(view.comment("line 47").get_by_role("textbox")).to_be_focused()
    page.keyboard.type("Why")
    held.release()
    expect(view.field).to_have_count(1)
    view.write(" ten?")

    expect(view.comment("line 50")).to_contain_text("Too low.")
    expect(view.comment("line 47")).to_contain_text("Why ten?")


@pytest.mark.parametrize("zoom", [75, 100])
def test_scroll_position_and_an_unsaved_comment_survive_the_agents_edits(server, open_page, agent, repository, zoom):
    page = open_page(server)
    view = DiffView.opened(page, agent.id)
    zoom_to(page, zoom)
    view.button("Show 46 unchanged lines").click()
    expect(view.line("value_45 =")).to_be_attached()
    view.element.get_by_role("navigation").get_by_role("button", name="b.py").click()
    expect(view.line("other_5 = load")).to_be_in_viewport()
    page.mouse.move(*centre_of(view.column))
    page.mouse.wheel(0, 2400)
    read = view.line("other_120 = load")
    page.mouse.click(*view.number_beside("other_120 = load"))
    expect(view.field).to_be_focused()
    page.keyboard.type("Half")
    place = box_of(read)["y"]

    edited = program(90, name="new") + (repository.path / "src/b.py").read_text()
    repository.write({"0.py": program(30, name="first"), "a.py": program(100, lambda n: n > 40), "src/b.py": edited})
    expect(view.comment("line 210")).to_be_visible()
    wait_until(lambda: abs(box_of(read)["y"] - place) < 2, explain=lambda: f"{place} became {box_of(read)}")
    page.keyboard.type(" written")
    expect(view.field).to_have_value("Half written")

    zoom_to(page, 25)
    expect(view.element).to_have_count(0)
    zoom_to(page, zoom)
    expect(view.field).to_be_in_viewport()

    page.reload()
    view.element.get_by_role("navigation").get_by_role("button", name="b.py").click()
    view.button("unfinished").click()
    expect(view.field).to_have_value("Half written")
    view.button("Add comment").click()
    expect(view.field).to_have_count(0)
    repository.write({"src/b.py": edited.replace("other_120 = load", "gone = load")})
    expect(view.comment("line 210")).to_contain_text("outdated")
    repository.commit()
    expect(view.element).to_contain_text("Nothing uncommitted")
    expect(view.comment("line 210")).to_contain_text("other_120 = load")


def test_the_diff_works_by_keyboard_and_makes_no_requests_while_hidden(server, open_page, agent, repository):
    repository.git("switch", "-c", "work")
    repository.write({f"z/{number:04}.txt": f"text {number}\n" for number in range(2000)})
    page = open_page(server)
    page.clock.install()
    view = DiffView.opened(page, agent.id)
    expect(view.column).to_be_focused()
    page.keyboard.press("j")
    expect(page.get_by_role("textbox", name="Changes in src/b.py")).to_be_focused()
    for key in ("ArrowDown", "Shift+ArrowDown", "c"):
        page.keyboard.press(key)
    view.write("just keys")
    expect(view.comment("lines 5–6")).to_contain_text("just keys")
    page.keyboard.press("x")
    expect(view.line("other_5 = load")).to_have_count(0)
    page.keyboard.press("k")
    expect(page.get_by_role("textbox", name="Changes in a.py")).to_be_focused()

    page.get_by_role("searchbox", name="Find a file").fill("1999")
    page.keyboard.press("Enter")
    expect(view.line("text 1999")).to_be_in_viewport()
    assert view.element.locator(".cm-editor").count() < 40
    repository.commit()
    expect(view.element).to_contain_text("Nothing uncommitted")
    view.button("main").click()
    expect(view.element).to_contain_text("2,002 files")

    zoom_to(page, 25)
    expect(view.element).to_have_count(0)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.run_for(6000)
    page.evaluate("fetch('healthz')")
    assert [url for url in asked if "/diffs" in url] == []


def test_a_phone_shows_the_diff_full_screen(server, open_page, agent):
    page = open_page(server, viewport=PHONE, has_touch=True, is_mobile=True)
    page.get_by_role("button", name=agent.session["title"]).first.tap()
    page.get_by_role("button", name="Session menu").tap()
    page.get_by_role("menuitem", name="Show changes").tap()
    view = DiffView(page)
    for text in ("value_48 =", "value_49 ="):
        page.touchscreen.tap(*view.number_beside(text))
        expect(view.field).to_be_visible()
    view.field.fill("From the train")
    assert_accessible(page)
    view.button("Add comment").tap()
    expect(view.comment("lines 48–49").get_by_role("paragraph")).to_have_text("From the train")
    assert box_of(view.element)["width"] == view.element.evaluate("view => view.scrollWidth") == PHONE["width"]
    assert Diff(server, agent.id).places() == {"From the train": ("a.py", 48)}

    view.button("File list").tap()
    view.element.get_by_role("navigation").get_by_role("button", name="b.py").tap()
    expect(view.line("other_5 = load")).to_be_in_viewport()
    page.go_back()
    expect(view.element).to_have_count(0)
    expect(page.get_by_role("button", name="Session menu")).to_be_visible()
