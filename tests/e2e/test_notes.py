"""Notes: editing in place, in two tabs at once, and while saving fails."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import add_note, box_of, centre_of, frame_of
from tests.support.wait import wait_until

WRITES = "**/api/canvas/nodes/*/text"


def edit(page, note):
    frame_of(page, note).get_by_role("button", name="Edit note").click()
    editor = page.get_by_role("textbox", name="Note")
    expect(editor).to_be_focused()
    return editor


def texts(server):
    return [node["text"] for node in server.nodes().values()]


@pytest.mark.journey
def test_a_note_is_written_in_place_and_shown_as_markdown(server, open_page):
    page = open_page(server)
    page.get_by_role("button", name="New note").click()
    expect(page.get_by_role("textbox", name="Note")).to_be_focused()
    page.keyboard.type("# Plan\n<b>not bold</b>")
    page.keyboard.insert_text("\n- step" * 40)
    assert_accessible(page)
    page.keyboard.press("Escape")

    note = page.get_by_role("region", name="Plan")
    expect(note.get_by_role("heading", level=1)).to_have_text("Plan")
    expect(note).to_contain_text("<b>not bold</b>")
    expect(note).to_be_focused()

    top, body = box_of(note)["y"], note.locator(".panel-body")
    page.mouse.move(*centre_of(note))
    page.mouse.wheel(0, -30)
    wait_until(lambda: box_of(note)["y"] == top + 30)
    body.click()
    page.mouse.wheel(0, 90)
    wait_until(lambda: body.evaluate("body => body.scrollTop") > 0)
    assert box_of(note)["y"] == top + 30

    # Text that was typed just before the close is kept.
    page.keyboard.press("Enter")
    page.keyboard.type("!")
    note.get_by_role("button", name="Close note").click()
    page.get_by_role("button", name="Reopen", exact=True).click()
    expect(note.get_by_role("listitem").last).to_have_text("step!")


def test_two_tabs_typing_at_once_lose_nothing_and_keep_their_carets(server, open_page):
    note = add_note(server, "top\n\nmiddle\n\nbottom")
    here, there = open_page(server), open_page(server)
    editors = [edit(page, note) for page in (here, there)]
    here.keyboard.press("Control+Home")

    for word in ("one", "two", "three"):
        here.keyboard.type(f"{word} ")
        there.keyboard.type(f" {word}")
        expect(editors[0]).to_have_value(re.compile(f"{word}$"))
    here.keyboard.type("A ")
    there.keyboard.type(" B")

    for editor in editors:
        expect(editor).to_have_value("one two three A top\n\nmiddle\n\nbottom one two three B")


def test_unsaved_text_survives_a_reload_and_the_closing_of_its_note(server, open_page):
    note = add_note(server, "first")
    page = open_page(server)
    page.route(WRITES, lambda route: route.abort())
    edit(page, note)
    page.keyboard.type(" draft")
    expect(page.get_by_text("Not saved yet.")).to_be_visible()
    page.reload()
    expect(frame_of(page, note)).to_contain_text("first draft")

    server.api.post("/api/canvas/close", json={"ids": [note]}).raise_for_status()
    expect(frame_of(page, note)).to_have_count(0)
    page.unroute(WRITES)
    expect(page.get_by_text("It is back, with your text.")).to_be_visible()
    assert texts(server) == ["first draft"]

    edit(page, note)
    server.api.post("/api/canvas/close", json={"ids": [note]}).raise_for_status()
    page.get_by_role("button", name="Reopen", exact=True).click()
    expect(page.get_by_role("textbox", name="Note")).to_be_focused()


def test_text_typed_while_the_server_is_down_is_saved_when_it_returns(server, open_page):
    note = add_note(server)
    page = open_page(server)
    edit(page, note)
    server.kill()
    page.keyboard.type("typed offline")
    expect(page.get_by_text("Not saved yet.")).to_be_visible()

    server.start()

    wait_until(lambda: texts(server) == ["typed offline"])
    expect(page.get_by_text("Not saved yet.")).to_have_count(0)


def test_typing_on_after_a_lost_reply_keeps_one_version_of_the_line(server, open_page):
    note = add_note(server, "one")
    page = open_page(server)
    page.route(WRITES, lambda route: (route.fetch(), route.abort()))
    editor = edit(page, note)
    page.keyboard.insert_text(" two")
    expect(page.get_by_text("Not saved yet.")).to_be_visible()
    assert texts(server) == ["one two"]

    page.keyboard.insert_text(" three")
    page.unroute_all(behavior="wait")

    wait_until(lambda: "three" in texts(server)[0])
    assert texts(server) == ["one two three"]
    expect(editor).to_have_value("one two three")
