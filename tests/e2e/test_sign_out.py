"""Drafts and other data in the browser are deleted at a sign-out, and at no other time."""

import json

import pytest
from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.e2e.driver import add_note, open_shell
from tests.e2e.phone import TOUCH, Phone
from tests.e2e.test_notes import WRITES, edit
from tests.e2e.test_sign_in import enter, expect_login
from tests.support.sign_in import add_cookie_sign_in, expire_sign_ins

DRAFT = "an unsent thought"
APPEARANCE = {"termyard.appearance": '{"theme":"dark","fontSize":13}'}


@pytest.fixture
def server(stopped_server):
    return stopped_server.start()


def stored(page):
    return page.evaluate("({...localStorage, ...sessionStorage})")


def write_draft(server, page):
    open_shell(server, title="build")
    phone = Phone(page).open("build")
    phone.box.fill(DRAFT)
    page.locator("input[multiple]").set_input_files(STATIC / "icons" / "192.png")
    expect(page.get_by_role("img", name="192.png")).to_be_visible()
    expect(phone.button("Send")).to_be_enabled()
    assert DRAFT in repr(stored(page))
    assert "data:image" in repr(stored(page))
    return phone


def sign_out_every_device(server):
    for device in server.api.get("/api/devices").json()["devices"]:
        server.api.delete(f"/api/devices/{device['id']}").raise_for_status()


def browser_from_release(server, tabs):
    """Returns a page with a cookie and a draft, as version 0.1.0 stored them."""
    session, page = open_shell(server, title="build"), tabs.blank(**TOUCH)
    name, cookie = add_cookie_sign_in(server)
    page.context.add_cookies([{"name": name, "value": cookie, "url": server.url}])
    page.goto(f"{server.url}/healthz")
    drafts = {session: {"text": DRAFT, "photos": [], "tried": None, "changed": 0}}
    page.evaluate("drafts => { localStorage['termyard.drafts'] = drafts; }", json.dumps(drafts))
    return page


def test_signing_out_leaves_only_the_preferences_even_if_another_tab_has_unsaved_text(server, open_page):
    note, page = add_note(server, "one"), open_page(server)
    page.evaluate("items => Object.assign(localStorage, items) && null", APPEARANCE)
    sibling = page.context.new_page()
    sibling.goto(server.url)
    sibling.route(WRITES, lambda route: route.abort())
    edit(sibling, note)
    sibling.keyboard.insert_text(DRAFT)
    expect(sibling.get_by_text("Not saved yet.")).to_be_visible()
    sibling.on("dialog", lambda dialog: dialog.accept())

    page.get_by_role("button", name="Sign out").click()

    expect_login(page)
    expect_login(sibling)
    assert stored(page) == stored(sibling) == APPEARANCE


@pytest.mark.parametrize("finds_out", ["at once", "on opening the app", "on signing in again"])
def test_a_phone_that_is_signed_out_from_elsewhere_deletes_its_draft(server, open_page, finds_out):
    page = open_page(server, **TOUCH)
    write_draft(server, page)
    if finds_out != "at once":
        page.goto("about:blank")

    sign_out_every_device(server)

    if finds_out == "on signing in again":
        page.goto(server.sign_in_link())
        expect(Phone(page).open("build").box).to_have_value("")
        assert DRAFT not in repr(stored(page))
        return
    if finds_out == "on opening the app":
        server.kill()
        page.goto(server.start().url)
    expect_login(page)
    assert (stored(page), page.evaluate("caches.keys()")) == ({}, [])


def test_a_draft_survives_a_server_outage_and_an_expired_sign_in(server, open_page):
    page = open_page(server, **TOUCH)
    phone = write_draft(server, page)

    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    server.stop()
    expect(page.get_by_text("Offline.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading")).to_contain_text("be reached")

    expire_sign_ins(server)

    expect_login(page)
    enter(page, server.token)
    expect(phone.open("build").box).to_have_value(DRAFT)
    expect(page.get_by_role("img", name="192.png")).to_be_visible()


def test_a_draft_survives_the_sign_in_after_an_upgrade_and_is_deleted_at_the_next_sign_out(server, tabs):
    page = browser_from_release(server, tabs)
    page.goto(server.url)
    enter(page, server.token)
    expect(Phone(page).open("build").box).to_have_value(DRAFT)

    sign_out_every_device(server)

    expect_login(page)
    assert stored(page) == {}


def test_a_phone_signed_out_before_it_loads_the_new_version_deletes_its_draft(server, tabs):
    page = browser_from_release(server, tabs)
    sign_out_every_device(server)
    page.goto(server.url)
    expect_login(page)
    page.wait_for_load_state()
    assert stored(page) == {}
