"""An alert is retried until it arrives or is out of date, and one receiver holds up no other."""

import httpx
import pytest

from termyard.features.alerts.http_sender import HttpSender, PostResult, retry_after
from termyard.features.alerts.outbox import back_off
from tests.support.alert_receiver import DROP, AlertReceiver, PushSubscriber
from tests.support.daemons import free_port
from tests.support.loop import run_async
from tests.support.sign_in import signed_in
from tests.support.wait import wait_until


def set_webhook(server, url, **fields):
    server.api.put("/api/alerts/webhook", json={"url": url, "include_text": True, **fields}).raise_for_status()


def subscribe(server, endpoint):
    subscriber, browser = PushSubscriber(endpoint), signed_in(server)
    browser.request("PUT", "/api/alerts/push", json=subscriber.subscription).raise_for_status()
    return subscriber, browser


def raise_alert(server, text, state="done"):
    server.hook(id := server.open("shell")["id"], {"state": state, "message": text})
    return id


def settings(server):
    return server.api.get("/api/alerts").json()


def wait_for_undelivered(server, *states):
    def reached():
        now = settings(server)
        return sorted(each["state"] for each in now["undelivered"]) == list(states) and now

    return wait_until(reached, explain=lambda: settings(server))


def test_an_alert_is_retried_on_each_channel_until_it_arrives(server):
    with AlertReceiver((429, {"Retry-After": "2"})) as ntfy, AlertReceiver(503, DROP) as service:
        set_webhook(server, ntfy.url)
        phone, _ = subscribe(server, service.url)
        raise_alert(server, "Built")

        problems = {each["problem"] for each in wait_for_undelivered(server, "retrying", "retrying")["undelivered"]}
        assert "The webhook answered 429 Too Many Requests." in problems
        assert wait_for_undelivered(server)["webhook"]["problem"] is None

    first, second = ntfy.posts
    assert second.at - first.at >= 2
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]
    assert [phone.decrypt(post)["body"] for post in service.posts] == ["Built"] * 3
    assert service.posts[2].at - service.posts[1].at >= 1.6


@pytest.mark.slow
def test_a_restart_resumes_only_what_has_not_arrived_and_keeps_a_pause(server):
    port = free_port()
    with AlertReceiver() as reached, AlertReceiver((429, {"Retry-After": "8"})) as limited:
        set_webhook(server, f"http://127.0.0.1:{port}")
        for service in (reached, limited):
            subscribe(server, service.url)
        raise_alert(server, "Built")
        wait_for_undelivered(server, "retrying", "retrying")
        server.kill()

        with AlertReceiver(port=port) as ntfy:
            server.start()
            assert limited.wait_for(2).at - limited.posts[0].at >= 8
            assert (ntfy.texts(), len(reached.posts)) == (["Built"], 1)


@pytest.mark.slow
def test_an_alert_that_is_out_of_date_is_dropped(server):
    with AlertReceiver((429, {"Retry-After": "600"})) as ntfy:
        set_webhook(server, ntfy.url)
        seen = raise_alert(server, "seen")
        wait_for_undelivered(server, "retrying")
        working, closed, replaced, _ = (raise_alert(server, text) for text in ("working", "closed", "old", "kept"))
        raise_alert(server, "turned off", "error")
        wait_for_undelivered(server, *["retrying"] * 6)

        server.api.post(f"/api/sessions/{seen}/seen").raise_for_status()
        server.hook(working, {"state": "working"})
        server.api.delete(f"/api/sessions/{closed}").raise_for_status()
        server.hook(replaced, {"state": "blocked", "message": "new"})
        server.api.put("/api/alerts/kinds", json={"kinds": ["done", "blocked"]}).raise_for_status()
        wait_for_undelivered(server, "retrying", "retrying")
        assert len(ntfy.posts) == 1

        server.api.post("/api/alerts/retry").raise_for_status()
        wait_for_undelivered(server)
        assert sorted(ntfy.texts()[1:]) == ["kept", "new"]


@pytest.mark.slow
def test_a_refused_alert_waits_for_a_new_token_and_obeys_the_settings_of_that_time(server):
    with AlertReceiver(401) as ntfy:
        set_webhook(server, ntfy.url, token="old")
        raise_alert(server, "hunter2")
        assert "401" in wait_for_undelivered(server, "failed")["webhook"]["problem"]

        set_webhook(server, ntfy.url, token="new", include_text=False)
        post = ntfy.wait_for(2)
        assert (post.headers["Authorization"], post.body) == ("Bearer new", b"It has finished.")
        assert wait_for_undelivered(server)["webhook"]["problem"] is None


@pytest.mark.slow
def test_removing_a_receiver_or_seeing_the_session_clears_the_failure(server):
    with AlertReceiver() as broken:
        broken.status = 502
        set_webhook(server, broken.url)
        _, browser = subscribe(server, broken.url)
        id = raise_alert(server, "Built")
        wait_for_undelivered(server, "retrying", "retrying")
        assert "502" in browser.get("/api/alerts").json()["push_problem"]

        browser.request("DELETE", "/api/alerts/push").raise_for_status()
        assert [each["channel"] for each in settings(server)["undelivered"]] == ["webhook"]
        server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
        assert wait_for_undelivered(server)["webhook"]["problem"] is None


@pytest.mark.slow
def test_a_receiver_that_hangs_holds_up_no_other(server):
    with AlertReceiver() as hanging, AlertReceiver() as service:
        hanging.status = None
        for each in (hanging, service):
            subscribe(server, each.url)
        for number in range(10):
            raise_alert(server, str(number))
        service.wait_for(10, timeout=8)
        hanging.wait_for(4)
        assert (len(hanging.posts), len(service.posts)) == (4, 10)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "120"}, 120),
        ({"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT", "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}, 30),
        ({"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT"}, 0),
        *(({"Retry-After": text}, 0) for text in ("", "soon", "-5", "nan", "Sun, 06 Nov 99999999999 08:50:07 GMT")),
        ({"Retry-After": "9" * 400}, 3600),
    ],
)
def test_retry_after_is_read_in_both_forms_and_bounded(headers, seconds):
    assert retry_after(headers) == seconds


def test_an_unexpected_error_of_the_http_library_is_a_failure_that_is_retried(monkeypatch):
    def reset_while_connecting(*_):
        raise AttributeError("'NoneType' object has no attribute 'getpeername'")

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", reset_while_connecting)
    result = run_async(HttpSender("The webhook").post(f"http://127.0.0.1:{free_port()}", {}, b"", 10))
    assert result.may_pass
    assert "AttributeError" in result.detail


def test_the_back_off_is_bounded_and_slower_for_a_post_that_may_have_arrived():
    assert back_off(10_000, PostResult("", 503)) <= 60
    assert 60 < back_off(10_000, PostResult("", is_in_doubt=True)) <= 3600
