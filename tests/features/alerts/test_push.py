"""Web Push: subscriptions, signing, encryption and failures."""

import subprocess
import sys

import pytest

from termyard.features.alerts.push import MAX_SUBSCRIPTIONS
from tests.support.alert_receiver import AlertReceiver, PushSubscriber, encode, verified_claims
from tests.support.sign_in import Browser, add_cookie_sign_in, change_stopped_database, signed_in


@pytest.fixture
def service():
    with AlertReceiver() as receiver:
        yield receiver


class SubscribedBrowser(PushSubscriber):
    """A browser that has signed in and subscribed."""

    def __init__(self, server, endpoint):
        super().__init__(endpoint)
        self._browser = Browser(server)
        self._browser.submit(token=server.token)
        self.call("PUT", "/api/alerts/push", json=self.subscription).raise_for_status()

    def call(self, method, path, **options):
        return self._browser.request(method, path, **options)

    @property
    def is_subscribed(self):
        return self.call("GET", "/api/alerts").json()["is_subscribed"]


def pushed_paths(server, service):
    """Sends a test alert to every browser, and returns the paths that received it."""
    service.posts.clear()
    server.api.post("/api/alerts/test").raise_for_status()
    return sorted(post.path for post in service.posts)


def test_a_push_is_signed_and_only_its_browser_can_read_it(stopped_server, service):
    server = stopped_server.start("--public-url", "https://dev.example.test")
    phone = SubscribedBrowser(server, f"{service.url}/phone")
    key = server.api.get("/api/alerts/push-key").json()["key"]
    server.stop()
    server.start("--public-url", "https://dev.example.test")
    id = server.open("shell", title="😀" * 100)["id"]
    server.hook(id, {"state": "blocked", "message": "make deploy " + "😀" * 5000})

    post = service.wait_for(1)
    alert = phone.decrypt(post)
    assert alert["body"].startswith("make deploy 😀")
    assert (alert["session"], alert["url"]) == (id, f"https://dev.example.test/#session={id}")
    assert b"make deploy" not in post.body
    assert len(post.body) <= 4096
    assert (post.headers["TTL"], post.headers["Urgency"]) == ("3600", "high")
    claims = verified_claims(post, key)
    assert (claims["aud"], claims["sub"]) == (service.url, "https://dev.example.test")
    assert (server.data / "push-key.pem").stat().st_mode & 0o777 == 0o600


def test_a_test_alert_goes_only_to_its_browser_and_reports_the_result(server, service):
    phone, _ = SubscribedBrowser(server, f"{service.url}/phone"), SubscribedBrowser(server, f"{service.url}/laptop")
    service.status = 429
    [delivery] = phone.call("POST", "/api/alerts/test").json()["deliveries"]

    assert delivery == {"channel": "push", "ok": False, "detail": "The push service answered 429 Too Many Requests."}
    assert [phone.decrypt(post)["title"] for post in service.posts] == ["Termyard test"]
    assert phone.is_subscribed
    assert service.url not in server.output


@pytest.mark.parametrize("status", [404, 410])
def test_a_subscription_that_is_gone_is_dropped(server, service, status):
    phone = SubscribedBrowser(server, f"{service.url}/phone")
    service.status = status
    assert pushed_paths(server, service) == ["/phone"]
    assert pushed_paths(server, service) == []
    assert not phone.is_subscribed


def test_an_app_keeps_its_pushes_when_the_browser_that_shares_its_cookie_signs_in(server, service):
    SubscribedBrowser(server, endpoint := f"{service.url}/app")
    name, cookie = add_cookie_sign_in(server)
    server.stop()
    old = "SELECT id FROM devices WHERE document LIKE '%Old phone%'"
    change_stopped_database(server, f"UPDATE push_subscriptions SET id = ({old})")

    safari = signed_in(server.start(), cookies={name: cookie})
    assert pushed_paths(server, service) == ["/app"]

    app = SubscribedBrowser(server, endpoint)
    assert pushed_paths(server, service) == ["/app"]
    assert (app.is_subscribed, safari.get("/api/alerts").json()["is_subscribed"]) == (True, False)


def test_a_browser_that_signs_out_or_unsubscribes_gets_no_more_pushes(server, service):
    leaving, quiet, _ = (SubscribedBrowser(server, f"{service.url}/{name}") for name in ("leaving", "quiet", "staying"))
    leaving.call("POST", "/api/sign-out").raise_for_status()
    quiet.call("DELETE", "/api/alerts/push").raise_for_status()
    assert pushed_paths(server, service) == ["/staying"]

    server.stop()
    server.token = "another-made-up-access-token"
    assert pushed_paths(server.start(), service) == []


def test_each_endpoint_is_stored_once_and_the_oldest_is_dropped_at_the_limit(server, service):
    paths = [f"/{number:02}" for number in range(MAX_SUBSCRIPTIONS + 1)]
    for path in [*paths, paths[-1]]:
        SubscribedBrowser(server, service.url + path)
    assert pushed_paths(server, service) == paths[1:]


def test_a_webhook_that_hangs_does_not_delay_a_push(server, service):
    phone = SubscribedBrowser(server, f"{service.url}/phone")
    with AlertReceiver() as hanging:
        hanging.status = None
        server.api.put("/api/alerts/webhook", json={"url": hanging.url}).raise_for_status()
        server.hook(server.open("shell")["id"], {"state": "done", "message": "Built"})
        hanging.wait_for(1)
        assert phone.decrypt(service.wait_for(1))["body"] == "Built"
        assert server.api.get("/api/alerts").json()["webhook"]["problem"] is None
        server.stop()


def test_an_invalid_subscription_is_refused(server, service):
    phone = SubscribedBrowser(server, f"{service.url}/phone")
    keys = phone.subscription["keys"]
    for change, fault in [
        ({"endpoint": service.url.replace("http:", "ftp:")}, "endpoint must be a whole"),
        ({"keys": keys | {"p256dh": encode(b"\4" + bytes(64))}}, "P-256 point"),
        ({"keys": keys | {"p256dh": "é"}}, "P-256 point"),
        ({"keys": keys | {"auth": encode(b"short")}}, "16 bytes"),
    ]:
        response = phone.call("PUT", "/api/alerts/push", json=phone.subscription | change)
        assert (response.status_code, fault in response.text) == (422, True), response.text
    assert server.api.put("/api/alerts/push", json=phone.subscription).status_code == 409
    assert pushed_paths(server, service) == ["/phone"]


def test_a_damaged_key_is_named(server):
    (server.data / "push-key.pem").write_text("my notes")
    response = server.api.get("/api/alerts/push-key")
    assert (response.status_code, "push-key.pem is damaged" in response.text) == (503, True)


def test_the_server_loads_no_library_for_alerts_until_it_sends_one():
    script = "import sys, termyard.assembly; print(*{'cryptography', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
