"""Alerts in the page: the title count, notifications, sound, push and the webhook settings."""

import json
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import PHONE, HeldRequests, Node, open_settings, open_shell
from tests.support.alert_receiver import AlertReceiver, PushSubscriber
from tests.support.browser import FLAGS, Tabs, secret_of
from tests.support.proxy import Proxy
from tests.support.sign_in import SECRET_HEADER
from tests.support.wait import wait_until

WORKER = "navigator.serviceWorker.getRegistration('static/')"
# Takes the page's own lock, because reading the list without it can make Chromium lose a notification.
LISTED = f"await navigator.locks.request('notifications', async () => (await {WORKER}).getNotifications())"
SHOWN = f"async () => ({LISTED}).map(each => each.body).sort()"
# As on Android, where only a service worker may show one.
NO_PAGE_NOTIFICATIONS = "Notification = new Proxy(Notification, {construct() { throw new TypeError('Illegal'); }})"
# As in Safari, no notification replaces another. `shown` has every one that was put up.
IGNORE_TAGS = """() => {
  if (!self.ServiceWorkerRegistration) return;
  self.shown = [];
  const show = ServiceWorkerRegistration.prototype.showNotification;
  ServiceWorkerRegistration.prototype.showNotification = function (title, {tag, ...options}) {
    shown.push(options.silent ? "silent" : options.body);
    return show.call(this, title, options);
  };
}"""
COUNT_NOTES = """window.notes = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { notes++; start.call(this, at); };"""
# The browser's real push service is on the internet.
FAKE_SUBSCRIBE = """subscription => {
  const bytes = name => Uint8Array.fromBase64(subscription.keys[name], {alphabet: 'base64url'}).buffer;
  PushManager.prototype.subscribe = async () => ({endpoint: subscription.endpoint, getKey: bytes});
}"""


@pytest.fixture
def receiver(server):
    with AlertReceiver() as receiver:
        yield receiver
    server.api.delete("/api/alerts/webhook").raise_for_status()


def report(server, id, state, message):
    server.hook(id, {"state": state, "message": message})


def turn_on(page, *channels):
    dialog = open_settings(page, "Alerts")
    for channel in channels:
        dialog.get_by_label(channel, exact=True).check()
        expect(dialog.get_by_text("Waiting for the browser")).to_have_count(0)
        expect(dialog.get_by_label(channel, exact=True)).to_be_checked()
    return dialog


def results_of_test(dialog):
    dialog.get_by_role("button", name="Send a test").click()
    return dialog.get_by_role("list", name="Test results").get_by_role("listitem")


def wait_for_notifications(page, bodies):
    wait_until(lambda: page.evaluate(SHOWN) == bodies, explain=lambda: page.evaluate(SHOWN))


def deliver_push(server, page, alert):
    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    devtools.send("ServiceWorker.enable")
    wait_until(lambda: page.evaluate("true") and registrations)
    push = {"origin": server.url, "registrationId": registrations[0]["registrationId"], "data": json.dumps(alert)}
    devtools.send("ServiceWorker.deliverPushMessage", push)


def set_window_focus(page, has_focus):
    """Fakes the window's focus, since Playwright's pages always have it."""
    page.evaluate(
        "has => { document.hasFocus = () => has; dispatchEvent(new Event(has ? 'focus' : 'blur')); }", has_focus
    )


@pytest.mark.journey
def test_the_title_and_the_icon_count_the_sessions_that_need_you(server, open_page):
    first, second = open_shell(server), open_shell(server)
    page = open_page(server)
    report(server, first, "done", "Built")
    report(server, second, "error", "Failed")
    expect(page).to_have_title("(2) Termyard")
    icon = page.locator("link[rel=icon]")
    assert "%3E2%3C" in icon.get_attribute("href")
    icon.evaluate("link => Object.assign(new Image(), {src: link.href}).decode()")

    for id in (first, second):
        server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    expect(page).to_have_title("Termyard")
    expect(icon).to_have_attribute("href", f"{server.url}/static/icon.svg")


def test_only_a_focused_terminal_in_a_focused_window_raises_no_alert(server, open_page, receiver):
    server.api.put("/api/alerts/webhook", json={"url": receiver.url, "include_text": True}).raise_for_status()
    watched, beside = open_shell(server), open_shell(server)
    page = open_page(server)
    held = HeldRequests(page, "**/seen")  # So that only the watch suppresses the alert.
    node = Node(page, watched)
    node.run("echo typed$?")
    node.shows("typed0")
    report(server, watched, "done", "Watched")
    report(server, beside, "done", "Beside")
    receiver.wait_for(1)
    held.release()
    expect(page).to_have_title("(1) Termyard")

    set_window_focus(page, False)
    report(server, watched, "blocked", "Behind another window")
    receiver.wait_for(2)
    assert receiver.texts() == ["Beside", "Behind another window"]
    assert server.session(watched)["status"]["unread"]
    set_window_focus(page, True)
    wait_until(lambda: not server.session(watched)["status"]["unread"])


def test_two_tabs_give_one_notification_and_one_sound_and_seeing_closes_it(server, open_page):
    id, other = open_shell(server), open_shell(server)
    page = open_page(server, permissions=["notifications"])
    page.context.add_init_script(f"{NO_PAGE_NOTIFICATIONS}; {COUNT_NOTES}")
    turn_on(page, "Notifications", "Sound")
    pages = [page, page.context.new_page()]
    for each in pages:
        each.goto(server.url)
        Node(each, other).focus()

    for count, text in enumerate(("make deploy", "git push"), start=1):
        report(server, id, "working", "")
        report(server, id, "blocked", text)
        wait_for_notifications(page, [text])
        wait_until(lambda notes=2 * count: sum(each.evaluate("notes") for each in pages) >= notes)
    expect(Node(page, other).input).to_be_focused()

    server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    wait_for_notifications(page, [])
    assert sum(each.evaluate("notes") for each in pages) == 4


def test_a_tab_that_was_offline_delivers_only_the_alerts_that_it_missed(stopped_server, tabs):
    def raise_alert(text):
        report(server, open_shell(server), "done", text)
        wait_until(lambda: text in [each["body"] for each in server.api.get("/api/alerts/current").json()["alerts"]])

    with closing(Proxy()) as proxy:
        server = stopped_server.start("--public-url", proxy.url)
        proxy.target_port = server.port
        raise_alert("before the page")
        page = tabs.signed_in(server, permissions=["notifications"])
        page.add_init_script(COUNT_NOTES)
        turn_on(page, "Notifications", "Sound")
        with page.expect_response("**/api/alerts/current"):
            page.reload()
        page.get_by_role("heading", name="Needs you").click()  # A tab may play only after a click.

        proxy.hold()
        for text in ("first", "second"):
            raise_alert(text)
        proxy.cut()
        proxy.release(loses_connections=True)

        wait_for_notifications(page, ["first", "second"])
        wait_until(lambda: page.evaluate("notes") == 2)


def test_notifications_are_not_lost_while_another_tab_keeps_reading_the_list(server, open_page):
    ids = [open_shell(server) for _ in range(12)]
    page = open_page(server, permissions=["notifications"])
    turn_on(page, "Notifications")
    reader = page.context.new_page()
    reader.goto(f"{server.url}/healthz")
    reader.evaluate(f"() => void (async () => {{ for (;;) {LISTED}; }})()")
    for id in ids:
        report(server, id, "blocked", id)
    wait_for_notifications(page, sorted(ids))


def test_a_sign_out_closes_the_notifications(server, open_page):
    id, page = open_shell(server), open_page(server, permissions=["notifications"])
    turn_on(page, "Notifications")
    report(server, id, "blocked", "make deploy")
    wait_for_notifications(page, ["make deploy"])

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign out").click()

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    wait_for_notifications(page, [])


def test_a_push_shows_with_no_tab_open_and_its_click_opens_the_session(server, open_page, receiver):
    id = open_shell(server)
    page = open_page(server, permissions=["notifications"])
    subscriber = PushSubscriber(f"{receiver.url}/push")
    page.context.add_init_script(f"({FAKE_SUBSCRIBE})({json.dumps(subscriber.subscription)})")
    page.reload()
    dialog = turn_on(page, "Push", "Notifications")
    expect(results_of_test(dialog)).to_contain_text(["The browser has shown it", "answered 201 Created"])
    page.evaluate(f"async () => ({LISTED}).forEach(each => each.close())")
    page.goto(f"{server.url}/healthz")

    report(server, id, "blocked", "make deploy")
    alert = subscriber.decrypt(receiver.wait_for(2))
    deliver_push(server, page, alert)
    wait_for_notifications(page, ["make deploy"])

    page.goto(server.url)
    Node(page, id).shows("$")
    # Only a real click may raise a window, so this goes as far as the worker's message to the tab.
    page.context.service_workers[0].evaluate("""async () => {
      const [{data}] = await registration.getNotifications();
      await openSession(data.session).catch(error => { if (error.name !== "InvalidAccessError") throw error; });
    }""")
    expect(Node(page, id).input).to_be_focused()
    wait_for_notifications(page, [])

    signed = {SECRET_HEADER: secret_of(page)}
    open_settings(page, "Alerts").get_by_label("Push", exact=True).uncheck()
    wait_until(lambda: not page.request.get(f"{server.url}/api/alerts", headers=signed).json()["is_subscribed"])


def test_tabs_and_push_give_one_notification_where_tags_are_ignored(server, open_page, receiver):
    pushed, unpushed = open_shell(server), open_shell(server)
    page = open_page(server, permissions=["notifications"])
    subscriber = PushSubscriber(f"{receiver.url}/push")
    page.context.add_init_script(f"({FAKE_SUBSCRIBE})({json.dumps(subscriber.subscription)}); ({IGNORE_TAGS})()")
    page.reload()
    dialog = turn_on(page, "Push", "Notifications")
    (other := page.context.new_page()).goto(server.url)
    expect(other.locator(".session-row")).to_have_count(2)
    (worker := page.context.service_workers[0]).evaluate(IGNORE_TAGS)

    report(server, pushed, "blocked", "by push")
    deliver_push(server, page, alert := subscriber.decrypt(receiver.wait_for(1)))
    wait_for_notifications(page, ["by push"])

    # When the push fails, one tab stands in, and the push is then no longer retried.
    receiver.status = 503
    report(server, unpushed, "blocked", "by a tab")
    undelivered = dialog.get_by_role("list", name="Not delivered yet")
    expect(undelivered).to_contain_text("The push service answered 503")
    wait_for_notifications(page, ["by a tab", "by push"])
    expect(undelivered).to_have_count(0)
    assert page.evaluate("shown") + other.evaluate("shown") == ["by a tab"]

    deliver_push(server, page, alert)
    wait_until(lambda: worker.evaluate("shown") == ["by push", "silent"])
    wait_for_notifications(page, ["by a tab", "by push"])
    dialog.get_by_label("Push", exact=True).uncheck()


def test_the_pane_shows_what_is_retried_or_has_failed_until_it_arrives(server, open_page, receiver):
    server.api.put("/api/alerts/webhook", json={"url": receiver.url}).raise_for_status()
    id = open_shell(server)
    dialog = open_settings(open_page(server), "Alerts")
    rows = dialog.get_by_role("list", name="Not delivered yet").get_by_role("listitem")
    receiver.script = [(429, {"Retry-After": "600"}), 403]
    report(server, id, "blocked", "make deploy")
    expect(rows).to_contain_text(["needs youThe webhook answered 429 Too Many Requests.Retrying"])

    dialog.get_by_role("button", name="Try now").click()
    expect(rows).to_contain_text(["403 Forbidden.Failed"])
    dialog.get_by_role("button", name="Try now").click()
    expect(rows).to_have_count(0)
    expect(dialog).not_to_contain_text("403")
    assert len(receiver.posts) == 3


def test_a_link_opens_its_session_even_through_a_sign_in(server, tabs):
    near, far = open_shell(server), open_shell(server)
    server.api.patch(f"/api/canvas/nodes/{far}", json={"x": 9000, "y": 9000}).raise_for_status()
    page = tabs.blank()
    page.goto(f"{server.url}/#session={far}")
    page.get_by_label("access token").fill(server.token)
    page.keyboard.press("Enter")
    expect(Node(page, far).input).to_be_focused()
    expect(Node(page, far).screen).to_be_in_viewport(ratio=1)
    expect(page).to_have_url(f"{server.url}/")

    page.goto(f"{server.url}/#session={near}")
    expect(Node(page, near).input).to_be_focused()
    page.goto(f"{server.url}/#session=gone")
    expect(page.get_by_text("That session has been closed.")).to_be_visible()


def test_a_link_opens_its_terminal_on_a_phone(server, open_page):
    id = open_shell(server)
    report(server, id, "done", "Built")
    page = open_page(server, viewport=PHONE, is_mobile=True, has_touch=True)
    page.goto("about:blank")
    page.goto(f"{server.url}/#session={id}")
    Node(page, id).shows("$")
    wait_until(lambda: not server.session(id)["status"]["unread"])


def test_the_pane_sets_the_webhook_and_shows_the_result_of_a_test_alert(server, open_page, receiver):
    page = open_page(server)
    dialog = open_settings(page, "Alerts")
    expect(results_of_test(dialog)).to_have_text(["Nothing is turned on, so nothing was sent."])
    dialog.get_by_label("URL").fill("my-topic")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("must be a whole http:// or https:// address")

    dialog.get_by_label("URL").fill(f"{receiver.url}/topic")
    dialog.get_by_label("Token").fill("tk_madeup")
    page.keyboard.press("Enter")
    expect(dialog.get_by_label("Token")).to_have_attribute("placeholder", "Saved")
    expect(results_of_test(dialog)).to_have_text(["Webhook. The webhook answered 201 Created."])
    assert receiver.posts[0].headers["Authorization"] == "Bearer tk_madeup"
    expect(dialog.get_by_label("URL")).to_have_value(f"{receiver.url}/***")
    include_text = dialog.get_by_label("Include the agent’s commands")
    expect(include_text).not_to_be_checked()
    include_text.click()
    expect(include_text).to_be_checked()
    receiver.status = 403
    expect(results_of_test(dialog)).to_have_text(["Webhook failed. The webhook answered 403 Forbidden."])
    assert (receiver.posts[1].path, receiver.posts[1].headers["Authorization"]) == ("/topic", "Bearer tk_madeup")

    for is_checked in (False, True):
        dialog.get_by_label("Finishes").click()
        expect(dialog.get_by_label("Finishes")).to_be_checked(checked=is_checked)
        assert ("done" in server.api.get("/api/alerts").json()["kinds"]) == is_checked
    dialog.get_by_role("button", name="Remove").click()
    expect(dialog.get_by_label("URL")).to_have_value("")


def test_permission_is_asked_only_on_a_click_and_a_refusal_is_shown(server, open_page):
    page = open_page(server)
    page.add_init_script("window.asked = 0; Notification.requestPermission = async () => (asked++, 'denied')")
    page.reload()
    dialog = open_settings(page, "Alerts")
    expect(dialog.get_by_label("Notifications")).not_to_be_checked()
    assert page.evaluate("asked") == 0

    dialog.get_by_label("Notifications").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Allow them in its site settings.")
    expect(dialog.get_by_label("Notifications")).not_to_be_checked()


def test_plain_http_says_what_needs_https_and_the_rest_works(stopped_server, browser):
    server = stopped_server.start()
    server.stop()
    server.start("--public-url", f"http://box.test:{server.port}")
    id = open_shell(server)
    on_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    flags = [*FLAGS, "--no-proxy-server", "--host-resolver-rules=MAP box.test 127.0.0.1"]
    with browser.browser_type.launch(executable_path=on_path, args=flags) as remote:
        tabs = Tabs(remote)
        page = tabs.signed_in(server)
        page.evaluate(f"() => {{ {COUNT_NOTES} }}")
        dialog = turn_on(page, "Sound")
        expect(dialog).to_contain_text("Notifications and push need HTTPS")
        for channel in ("Notifications", "Push"):
            expect(dialog.get_by_label(channel, exact=True)).to_be_disabled()

        report(server, id, "done", "Built")
        expect(page).to_have_title("(1) Termyard")
        wait_until(lambda: page.evaluate("notes") == 4)  # Two as it was turned on.
    assert tabs.errors == []
