"""Signing in and out in a browser, by link and by access token."""

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, open_settings, open_shell
from tests.support.browser import FLAGS, chromium_on_path

# As Chromium behaves where the user has blocked a site's data.
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied for this document.", "SecurityError"); },
})"""


def expect_canvas(server, page):
    expect(page.get_by_role("button", name="New task or session")).to_be_visible()
    assert page.url == f"{server.url}/"


def expect_login(page):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def enter(page, token):
    field = page.get_by_label("access token")
    field.fill(token)
    field.press("Enter")


@pytest.mark.journey
def test_the_printed_link_signs_in_one_browser_and_no_second(server, tabs):
    first, second = tabs.blank(), tabs.blank()
    first.goto(server.printed_link)
    expect_canvas(server, first)

    second.goto(server.printed_link)
    expect(second.get_by_role("alert")).to_contain_text("has been used")
    second.goto(server.url)
    expect_login(second)


def test_the_form_accepts_only_the_right_access_token(server, tabs):
    page = tabs.blank()
    page.goto(server.url)
    enter(page, "a guess")
    expect(page.get_by_role("alert")).to_have_text("That is not the access token.")

    enter(page, server.token)
    expect_canvas(server, page)


def test_a_link_can_be_pasted_into_the_form_and_signs_every_waiting_tab_in(server, tabs):
    page = tabs.blank()
    sibling = page.context.new_page()
    for each in (page, sibling):
        each.goto(server.url)
        expect_login(each)

    enter(page, server.sign_in_link())

    expect_canvas(server, page)
    expect_canvas(server, sibling)


def test_a_link_signs_in_behind_a_proxy_that_forbids_referrers(server, tabs):
    def harden(route):
        response = route.fetch()
        route.fulfill(response=response, headers=response.headers | {"referrer-policy": "no-referrer"})

    page, link = tabs.blank(), server.sign_in_link()
    page.route(lambda url: url == link, harden, times=1)
    page.goto(link)
    expect_canvas(server, page)


def test_a_sign_in_survives_browser_and_server_restarts_and_stays_one_device(stopped_server, browser, tmp_path):
    server = stopped_server.start()

    def launch():
        options = {"executable_path": chromium_on_path(), "args": FLAGS}
        return browser.browser_type.launch_persistent_context(tmp_path / "profile", **options)

    with launch() as context:
        (page := context.new_page()).goto(bookmark := server.sign_in_link())
        expect_canvas(server, page)
    server.kill()
    server.start()
    with launch() as context:
        page = context.new_page()
        for address in (server.url, f"{server.url}/login", bookmark, server.sign_in_link()):
            page.goto(address)
            expect_canvas(server, page)
        expect(open_settings(page, "Devices").get_by_role("listitem")).to_contain_text(["this browser"])
    assert len(server.api.get("/api/devices").json()["devices"]) == 1


def test_a_browser_whose_storage_was_cleared_is_asked_to_sign_in_again(server, open_page):
    page = open_page(server)
    page.evaluate("localStorage.clear()")
    page.reload()
    expect_login(page)
    enter(page, server.token)
    expect_canvas(server, page)


def test_a_browser_whose_storage_is_blocked_is_told_so_and_keeps_its_link(server, tabs):
    page, link = tabs.blank(), server.sign_in_link()
    page.add_init_script(BLOCK_STORAGE)
    for address in (server.url, link):
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("Allow cookies and site data")

    allowed = page.context.new_page()
    allowed.goto(page.url)
    expect_canvas(server, allowed)


def test_signing_out_ends_every_tab_of_that_browser_and_no_other(server, open_page):
    session = open_shell(server)
    page, elsewhere = open_page(server), Node(open_page(server), session)
    sibling = page.context.new_page()
    sibling.goto(server.url)
    Node(sibling, session).shows("$")

    page.get_by_role("button", name="Sign out").click()

    expect_login(page)
    expect_login(sibling)
    page.goto(server.url)
    expect_login(page)
    elsewhere.run("echo $((6 * 7))")
    elsewhere.shows_line("42")


def test_a_wrong_address_leads_back_to_the_canvas(server, open_page):
    page = open_page(server)
    page.goto(f"{server.url}/no/such/page")
    expect(page.get_by_role("heading")).to_contain_text("Not Found")
    page.get_by_role("link", name="Back to the canvas").click()
    expect_canvas(server, page)
