"""The second half of the full workflow: interrupt, delegate, use a phone, review, upgrade, reopen and reboot."""

import re
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Call, Say
from tests.e2e.driver import Node, box_of, choose_in_menu, row_of, zoom_to
from tests.e2e.phone import TOUCH, Phone
from tests.support.alert_receiver import AlertReceiver
from tests.support.server import is_alive
from tests.support.wait import wait_until

KEPT = ("agent", "cwd", "account", "model", "permission_mode", "conversation_id")


def interrupt_and_delegate_during_heavy_output(workstation, page):
    build = workstation.server.open_shell(cwd="~/web", title="Build")["id"]
    workstation.server.type(build, "yes compiling\r")
    footer = workstation.go_to(page, "Footer")
    workstation.start_turn("Footer", "Redo the footer")
    page.keyboard.press("Escape")
    expect(footer.element).to_have_attribute("data-state", "idle")

    def reviewer_in(results):
        return re.search(r"id\W+([0-9a-f]{12})\b", results[-1])[1]

    workstation.model.script("Review the tag", Say("The tag is fine."))
    workstation.prompt(
        "Release",
        "Have it reviewed",
        Call(
            "mcp__termyard__session_open",
            {"agent": "claude", "cwd": ".", "title": "Review", "prompt": "Review the tag"},
        ),
        Call("mcp__termyard__session_wait", lambda results: {"ids": [reviewer_in(results)]}),
        last := Say("The reviewer agrees."),
    )
    request = wait_until(lambda: workstation.model.request_for(last), 2 * TIMEOUT_SECONDS)
    assert "The tag is fine." in request.results[-1]
    workstation.go_to(page, "Review").shows("The tag is fine.")
    workstation.screenshot(page, "08-reviewer")
    workstation.server.api.delete(f"/api/sessions/{build}").raise_for_status()


def continue_from_the_phone(workstation, page):
    phone = Phone(workstation.browser(workstation.phone_proxy, **TOUCH, color_scheme="dark"))
    for session in workstation.server.api.get("/api/inbox").json()["sessions"]:
        workstation.post(f"sessions/{session['id']}/seen")
    laptop, id = workstation.go_to(page, "Release"), workstation.id_of("Release")
    width = workstation.server.session(id)["cols"]
    with AlertReceiver() as ntfy:
        workstation.server.api.put("/api/alerts/webhook", json={"url": ntfy.url}).raise_for_status()
        workstation.laptop_proxy.hold()
        notes = Say("\n\n".join(f"Release note {number}." for number in range(60)))
        workstation.prompt("Release", "Tag the fix", Call("Bash", {"command": "git tag v1.0.1"}), notes)
        post = ntfy.wait_for(1)
        assert (post.title, post.body) == ("api: Release (claude) needs you", b"It asks for permission.")

        phone.page.goto(post.headers["Click"])
        expect(phone.button("Allow")).to_be_enabled()
        workstation.screenshot(phone.page, "09-phone-approve")
        assert len(ntfy.posts) == 1
        phone.tap("Allow")
        workstation.wait_for_state("Release", "done")
        workstation.server.api.delete("/api/alerts/webhook").raise_for_status()
    assert "v1.0.1" in workstation.repositories["api"].git("tag")

    phone.wait_for(lambda: workstation.server.session(id)["cols"] < width)
    screen = phone.page.locator(".xterm-rows")
    expect(screen).to_contain_text("Release note 59.")
    phone.wait_for(lambda: phone.swipe(down=250) or "Release note 59." not in screen.inner_text())
    phone.page.locator("input[multiple]").set_input_files(STATIC / "icons" / "192.png")
    expect(phone.button("Send")).to_be_enabled()
    workstation.model.script("Use this logo", logo := Say("It is in the notes now."))
    workstation.phone_proxy.hold()
    expect(phone.page.locator(".banner.offline")).to_be_visible()
    phone.send("Use this logo")
    workstation.screenshot(phone.page, "10-phone-offline")
    workstation.phone_proxy.release(loses_connections=True)
    expect(phone.page.locator(".banner.offline")).to_have_count(0)
    expect(phone.box).to_have_value("Use this logo")
    phone.tap("Send")
    request = wait_until(lambda: workstation.model.request_for(logo), TIMEOUT_SECONDS)
    assert (request.text.count("Use this logo"), "image/png" in request.text) == (1, True)
    workstation.wait_for_state("Release", "done")
    phone.wait_for(lambda: not workstation.server.session(id)["status"]["unread"])
    workstation.screenshot(phone.page, "10-phone-sent")
    phone.page.close()

    workstation.laptop_proxy.release(loses_connections=True)
    laptop.shows("It is in the notes now.")
    wait_until(lambda: workstation.server.session(id)["cols"] == width)
    expect(page.get_by_role("heading", name="Needs you")).to_have_text("Needs you 0")
    workstation.screenshot(page, "11-laptop-back")


def comment_on_a_diff(workstation, page):
    choose_in_menu(workstation.go_to(page, "Limits"), "Show changes")
    for line, text in (("PER_MINUTE", "Too low."), ("BURST", "Why ten?")):
        (row := page.locator(".cm-line", has_text=line)).hover()
        page.mouse.click(box_of(row)["x"] - 25, box_of(row)["y"] + 6)
        (field := page.get_by_role("textbox", name="Comment", exact=True)).fill(text)
        page.keyboard.press("Control+Enter")
        expect(field).to_have_count(0)
        expect(page.get_by_role("article").filter(has_text=text)).to_be_visible()
    workstation.screenshot(page, "12-diff")
    workstation.model.script("Why ten?", answer := Say("I have raised both."))

    page.get_by_role("button", name="Send to agent").click()
    page.locator(".diff").get_by_role("button", name=re.compile("^Send 2")).click()

    assert wait_until(lambda: workstation.model.request_for(answer), TIMEOUT_SECONDS).has_prompt("Too low.")
    workstation.wait_for_state("Limits", "done")


def upgrade_while_agents_work(workstation, page):
    ends = {
        title: workstation.start_turn(title, f"Finish {title}")
        for title in ("Paging", "Limits", "Forms", "Styles", "Parser")
    }
    pids = {title: workstation.wait_for_state(title, "working")["pid"] for title in ends}
    paging = workstation.server.session(workstation.id_of("Paging"))
    workstation.go_to(page, "Limits")

    workstation.server.stop()
    version = workstation.server.root / "site" / "termyard" / "__init__.py"
    version.write_text('__version__ = "99.0.0"')
    ends.pop("Paging").set()
    spool = workstation.server.data / "sessions" / paging["id"]
    wait_until(lambda: any('"Stop"' in path.read_text() for path in spool.glob("spool/*.json")), TIMEOUT_SECONDS)
    workstation.start()

    expect(page.get_by_text("The server now runs Termyard 99.0.0.")).to_be_visible()
    expect(row_of(page, "Paging")).to_contain_text("Done")
    workstation.screenshot(page, "13-upgrade")
    page.get_by_role("button", name="Reload").click()
    for title, end in ends.items():
        assert workstation.wait_for_state(title, "working")["pid"] == pids[title]
        end.set()
        workstation.wait_for_state(title, "done")


def close_and_reopen(workstation, page):
    before = workstation.server.session(workstation.id_of("Limits"))
    process = psutil.Process(before["pid"])
    processes = [process, *process.children(recursive=True)]
    workstation.go_to(page, "Limits").element.get_by_role("button", name="Close session").click()

    expect(reopen := page.get_by_role("button", name="Reopen", exact=True)).to_be_visible()
    workstation.screenshot(page, "14-closed")
    assert not any(map(is_alive, processes))
    assert Path(before["cwd"], "limits.py").exists()
    reopen.click()
    Node(page, before["id"]).shows("Finish Limits")


def resume_after_a_reboot(workstation, page):
    server = workstation.server
    before = server.api.get("/api/sessions").json()["sessions"]
    everything = [server.host, *server.host.children(recursive=True)]
    server.kill()
    for process in everything:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(is_alive, everything)))
    workstation.start()
    expect(page.get_by_text(f"{len(before)} sessions ended when the machine")).to_be_visible()
    workstation.screenshot(page, "15-rebooted")

    page.get_by_role("button", name="Resume all").click()

    for session in before:
        after = workstation.wait_for_state(session["title"], "idle")
        assert {key: after[key] for key in KEPT} == {key: session[key] for key in KEPT}
    for title in ("Limits", "Forms", "Styles", "Parser"):
        workstation.go_to(page, title).shows(f"On it: Finish {title}")
    zoom_to(page, 50)
    workstation.screenshot(page, "15-resumed")
    assert workstation.read_own_settings() == workstation.own_settings


STEPS = [
    interrupt_and_delegate_during_heavy_output,
    continue_from_the_phone,
    comment_on_a_diff,
    upgrade_while_agents_work,
    close_and_reopen,
    resume_after_a_reboot,
]
