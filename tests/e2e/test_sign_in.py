import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, open_shell


def expect_canvas(server, page):
    expect(page.get_by_role("button", name="New session")).to_be_visible()
    assert page.url == f"{server.url}/"


def expect_login(page):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.journey
def test_the_printed_link_signs_in_one_browser_and_no_second(server, tabs):
    first, second = tabs.blank(), tabs.blank()
    first.goto(server.printed_link)
    expect_canvas(server, first)

    second.goto(server.printed_link)
    expect(second.get_by_role("alert")).to_contain_text("has been used")
    second.goto(server.url)
    expect_login(second)


def test_the_form_takes_the_access_token_and_nothing_else(server, tabs):
    page = tabs.blank()
    page.goto(server.url)
    token = page.get_by_label("access token")
    token.fill("a guess")
    token.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the access token.")

    token.fill(server.token)
    token.press("Enter")
    expect_canvas(server, page)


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
