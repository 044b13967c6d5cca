"""A shell's command, result and folder in the page."""

from playwright.sync_api import expect

from tests.e2e.driver import PHONE, Node, open_shell, row_of, zoom_to


def test_the_page_shows_what_a_shell_runs_how_that_ended_and_where(server, open_page):
    id = open_shell(server, title="build")
    page = open_page(server)
    node = Node(page, id)
    places = [node.element.locator(".session-header"), row_of(open_page(server, viewport=PHONE), "build")]

    def expect_everywhere(*texts):
        for place in places:
            for text in texts:
                expect(place).to_contain_text(text)

    expect_everywhere("At prompt")
    server.type(id, "cd bin; head -1 | grep x\r")
    expect_everywhere("Running", "cd bin; head -1 | grep x")
    expect(places[0]).to_contain_text("~/bin")
    server.type(id, "\r")
    expect_everywhere("At prompt", "Exit code 1: cd bin")

    places[0].locator(".badge-button").click()
    expect(page.get_by_role("dialog", name="Status")).to_contain_text("Exit code 1 after")
    page.keyboard.press("Escape")
    zoom_to(page, 25)
    places = [node.element.locator(".card")]
    expect_everywhere("At prompt", "Exit code 1: cd bin", "~/bin")
