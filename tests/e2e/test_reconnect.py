"""The page when the server, the PTY host or the network fails and comes back."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import Node, Program, box_of, centre_of, drag, open_shell
from tests.support.proxy import Proxy
from tests.support.wait import wait_until


@pytest.fixture
def server(stopped_server):
    """A server for each test, since the tests kill it."""
    return stopped_server.start()


@pytest.fixture
def proxy():
    with closing(Proxy()) as proxy:
        yield proxy


def page_behind(proxy, server, tabs):
    server.start("--public-url", proxy.url)
    proxy.target_port = server.port
    page = tabs.blank()
    page.goto(f"{proxy.url}/login?{urlsplit(server.sign_in_link()).query}")
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    return page


def offline_banner(page):
    return page.get_by_role("status").filter(has_text="Offline")


@pytest.mark.journey
def test_a_page_reconnects_after_a_server_crash_and_never_sends_keys_typed_meanwhile(server, program, node):
    page, before = node.page, box_of(node.element)
    page.evaluate("window.isSamePage = true")
    page.keyboard.type("early ")
    wait_until(lambda: program.received() == b"early ")

    server.kill()
    expect(offline_banner(page)).to_be_visible()
    page.keyboard.type("stale\n")
    program.print(" meanwhile")
    server.start()

    node.shows_line("ready meanwhile")
    expect(offline_banner(page)).to_have_count(0)
    expect(node.input).to_be_focused()
    assert program.input_from(node) == b"early "
    assert page.evaluate("window.isSamePage")
    assert box_of(node.element) == before


def test_a_silently_dropped_connection_is_noticed_and_held_keys_never_arrive(stopped_server, proxy, tabs):
    page = page_behind(proxy, stopped_server, tabs)
    program = Program(stopped_server)
    node = program.shown_in(page)
    node.focus()

    proxy.server_closed_socket.clear()
    proxy.hold()
    page.keyboard.type("on its way\n")
    expect(offline_banner(page)).to_be_visible()
    page.keyboard.type("stale\n")
    program.print(" meanwhile")
    assert proxy.server_closed_socket.wait(60)
    proxy.release()

    node.shows_line("ready meanwhile")
    expect(offline_banner(page)).to_have_count(0)
    assert program.input_from(node) == b""


def test_a_page_that_wakes_reconnects_without_waiting_for_a_timer(server, node):
    page = node.page
    page.evaluate("() => { window.setTimeout = () => 0 }")
    for event in ("online", "visibilitychange"):
        server.kill()
        server.start()
        expect(offline_banner(page)).to_be_visible()

        page.evaluate("event => document.dispatchEvent(new Event(event, {bubbles: true}))", event)

        expect(offline_banner(page)).to_have_count(0)


def test_after_a_reboot_a_node_keeps_its_place_and_screen_and_can_restart(server, open_page):
    session = open_shell(server)
    server.type(session, "echo saved-$((6 * 7))\r")  # At once, to be in the first save.
    node = Node(open_page(server), session)
    node.shows_line("saved-42")
    before = box_of(node.element)
    saved = server.data / "screens" / session  # Not the temporary file, which has the text before the save is done.
    wait_until(lambda: saved.exists() and b"saved-42" in saved.read_bytes(), timeout=60)

    server.reboot()

    expect(node.element).to_have_attribute("data-state", "exited")
    node.shows_line("saved-42")
    node.page.reload()
    node.shows_line("saved-42")
    assert box_of(node.element) == before

    node.element.get_by_role("button", name="Restart").click()
    expect(node.element).not_to_have_attribute("data-state", "exited")
    node.run("echo $((7 * 8))")
    node.shows("56")
    node.shows_line("saved-42")


def test_a_frozen_host_shows_in_the_page_and_is_replaced_under_the_users_hands(server, open_page):
    session = open_shell(server)
    server.type(session, "kept=$((6 * 7)); echo set-$kept\r")
    node = Node(open_page(server), session)
    node.shows_line("set-42")
    server.host.suspend()

    expect(node.page.get_by_role("alert")).to_contain_text("The terminals are not answering", timeout=10_000)
    node.run("echo is-$kept")

    node.shows_line("is-42")
    expect(node.page.get_by_role("alert")).to_have_count(0)
    notice = node.page.get_by_role("status").filter(has_text="Your programs kept running")
    notice.get_by_role("button", name="Dismiss").click()
    expect(notice).to_have_count(0)


def test_a_move_that_cannot_be_saved_is_reverted(server, node):
    start = node.position()
    server.stop()
    x, y = centre_of(node.element.get_by_role("heading"))
    drag(node.page, (x, y), (x + 100, y + 100))
    expect(node.page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert node.position() == start
