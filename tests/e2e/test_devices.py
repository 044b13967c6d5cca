"""The Devices settings: sign-in links, signing a device out, and replacing the token."""

from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, open_settings
from tests.support.browser import REMOTE_NAME
from tests.support.daemons import free_port

ANDROID = "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"


def test_a_phone_signs_in_by_link_is_listed_and_can_be_signed_out(stopped_server, open_page, tabs):
    stopped_server.port = port = free_port()
    page = open_page(stopped_server.start("--public-url", f"http://{REMOTE_NAME}:{port}"))
    dialog, phone = open_settings(page, "Devices"), tabs.blank(viewport=PHONE, user_agent=ANDROID)
    dialog.get_by_role("button", name="Show a sign-in link").click()
    code = dialog.get_by_role("img", name="QR code")
    expect(code).to_be_visible()
    assert code.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    assert_accessible(page)

    phone.goto(dialog.get_by_text("/login?code=").inner_text())

    row = dialog.get_by_role("listitem", name="Chrome Mobile on Android")
    expect(row).to_contain_text("connected")
    expect(code).to_have_count(0)
    row.get_by_role("button", name="Sign out").click()
    expect(phone.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(row).to_have_count(0)
    expect(dialog.get_by_role("listitem")).to_contain_text("this browser")


def test_replacing_the_token_signs_out_every_browser_but_this_one(stopped_server, open_page):
    stopped_server.token = None
    server = stopped_server.start()
    page, other = open_page(server), open_page(server)

    open_settings(page, "Devices").get_by_role("button", name="Replace…").click()
    page.get_by_role("button", name="Replace token").click()

    expect(other.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.get_by_text("It has been replaced.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="New task or session")).to_be_visible()
