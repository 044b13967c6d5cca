"""The page on a phone with a poor connection, on plain HTTP, and as an installed app."""

from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, Program, only_session
from tests.e2e.phone import TOUCH, Phone, size_of
from tests.support.browser import FLAGS, REMOTE_NAME, chromium_on_path
from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.wait import wait_until


@pytest.fixture(scope="module")
def proxy():
    proxy = Proxy()
    yield proxy
    proxy.close()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, proxy):
    """Its sign-in links lead through the proxy, under a name that is not localhost."""
    server = Server(tmp_path_factory.mktemp("remote"))
    try:
        server.start("--public-url", proxy.url.replace("127.0.0.1", REMOTE_NAME), "--allow-http")
        proxy.target_port = server.port
        yield server
    finally:
        server.close()


def direct_link(server):
    return urlsplit(server.sign_in_link())._replace(netloc=f"127.0.0.1:{server.port}").geturl()


def test_a_lost_reply_or_connection_keeps_the_draft_sends_nothing_twice_and_restores_the_size(server, proxy, open_page):
    program = Program(server, title="far", cols=120, rows=30)
    page = open_page(server, **TOUCH)
    phone, alert = Phone(page).open("far"), page.get_by_role("alert")

    proxy.lose_reply_to(b"/prompt ")
    phone.send("once")
    expect(alert).to_contain_text("may or may not have arrived")
    wait_until(lambda: program.received() == b"once\r")
    page.reload()
    expect(phone.box).to_have_value("once")
    phone.tap("Send")
    expect(phone.box).to_have_value("")

    phone.wait_for(lambda: size_of(server, program.id)[0] == 46)
    proxy.hold()
    try:
        expect(page.get_by_text("Offline.")).to_be_visible()
        phone.send("later")
        expect(alert).to_contain_text("you are offline")
        assert_accessible(page)
        phone.wait_for(lambda: size_of(server, program.id) == (120, 30))
        phone.tap("Back to sessions")
        phone.tap("far")
        expect(phone.box).to_have_value("later")
    finally:
        proxy.release()
    program.shown_in(page)
    phone.tap("Tab")
    wait_until(lambda: program.received().endswith(b"\t"))
    assert program.received() == b"once\r\t"

    for text in ("later", "later"):
        phone.send(text)
        expect(phone.box).to_have_value("")
    wait_until(lambda: program.received() == b"once\r\tlater\rlater\r")


def test_plain_http_launches_types_uploads_copies_and_answers(server, tabs, start_claude):
    page = tabs.signed_in(server, **TOUCH)
    phone = Phone(page)
    assert page.evaluate("[isSecureContext, 'clipboard' in navigator]") == [False, False]
    expect(page.get_by_role("complementary", name="Plain HTTP")).to_contain_text("need HTTPS")

    page.get_by_role("button", name="Shell").tap()
    node = Node(page, only_session(page))
    node.shows("$")
    page.locator("input[multiple]").set_input_files(STATIC / "icon.svg")
    expect(phone.button("Remove icon.svg")).to_be_visible()
    phone.send("grep -o '<title>.*e>'")
    node.shows("<title>Termyard</title>")

    phone.send(r"printf '\e]52;c;%s\a' $(printf copied | base64)")
    phone.tap("Copy")
    phone.box.press("Control+v")
    expect(phone.box).to_have_value("copied")

    page.go_back()
    claude = start_claude("asking").work().ask("Bash", command="make")
    phone.tap("Allow")
    assert wait_until(claude.decisions) == [{"behavior": "allow"}]


def test_a_desktop_is_told_once_what_needs_https_and_localhost_never(server, tabs):
    page = tabs.signed_in(server)
    note = page.get_by_role("complementary", name="Plain HTTP")
    expect(note).to_contain_text("Notifications, push, installing the app and reading the clipboard need HTTPS")
    assert_accessible(page)
    note.get_by_role("button", name="Dismiss").click()
    for address in (page.url, direct_link(server)):
        page.goto(address)
        expect(page.get_by_role("button", name="New task or session")).to_be_visible()
        expect(note).to_have_count(0)


def test_chromium_would_install_the_app(server, browser, tmp_path):
    # It installs nothing from the private windows that the other tests use.
    launch = browser.browser_type.launch_persistent_context
    with launch(tmp_path, executable_path=chromium_on_path(), channel="chromium", args=FLAGS) as context:
        page = context.new_page()
        devtools = context.new_cdp_session(page)
        page.goto(f"{server.url}/healthz")
        assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] != []
        page.goto(direct_link(server))
        assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
        assert devtools.send("Page.getAppManifest")["errors"] == []
        touch_icon = page.locator("link[rel=apple-touch-icon]").evaluate("link => link.href")

    manifest = server.api.get("/static/app.webmanifest").json()
    icons = [icon["src"] for icon in manifest["icons"]]
    for icon in (touch_icon, *(f"/static/{each}" for each in icons)):
        assert server.api.get(icon).content.startswith(b"\x89PNG")
    for address in (manifest["start_url"], manifest["scope"], *icons):
        assert urljoin("https://box/agents/static/app.webmanifest", address).startswith("https://box/agents/")


def test_the_app_shows_an_offline_page_and_recovers_by_itself(stopped_server, open_page):
    server = stopped_server.start()
    page = open_page(server, **TOUCH)
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    server.stop()

    page.reload()
    expect(page.get_by_role("heading")).to_contain_text("be reached")
    assert_accessible(page)
    server.start()
    expect(page.get_by_role("button", name="New task or session")).to_be_visible()
    assert page.evaluate("caches.keys()") == []
