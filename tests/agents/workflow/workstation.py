"""The set-up of the full workflow test: three repositories, two accounts, three CLIs and a wrapper."""

import os
import threading
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.agents.claude_setup import prepare_claude
from tests.agents.clis import codex, gemini
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import ACCOUNT_KEY, write
from tests.agents.model_steps import Say
from tests.e2e.driver import Node, open_composer
from tests.e2e.palette import run_command
from tests.support.git import Repository
from tests.support.wait import wait_until

# The CLI lists this model beside its own, as it would a newly released one.
WRAPPER = '#!/bin/sh\nANTHROPIC_CUSTOM_MODEL_OPTION=$(cat ~/newest-model) exec claude "$@"\n'
CONFIG = '[agents.wrapped]\nbase = "claude"\nlabel = "My wrapper"\n'
OWN_SETTINGS = (".claude/settings.json", ".claude/CLAUDE.md", ".codex/config.toml", ".gemini/settings.json")


class Workstation:
    """A developer's machine, which a laptop and a phone each reach through a proxy."""

    def __init__(self, server, model, tabs, laptop_proxy, phone_proxy):
        self.server, self.model, self.tabs = server, model, tabs
        self.laptop_proxy, self.phone_proxy = laptop_proxy, phone_proxy
        files = {"README.md": "# Hello\n", ".gitignore": ".env\n"}
        self.repositories = {name: Repository.create(server.home / name, files) for name in ("api", "web", "side")}
        self.repositories["api"].write({".env": "PORT=8000\n"})
        prepare_claude(server, model)
        write(server.home / ".claude" / "CLAUDE.md", "Be brief.")
        codex.prepare(server, model)
        gemini.prepare(server, model)
        config, web = server.home / ".codex" / "config.toml", self.repositories["web"].path
        lines = [line for line in config.read_text().splitlines() if "mcp_servers" not in line]
        write(config, "\n".join(lines).replace(str(server.root / "project"), str(web)))
        server.install("wrapped", WRAPPER)
        write(server.home / "newest-model", "claude-older")
        own_provider = f'env.ANTHROPIC_BASE_URL = "{model.url}"\n'  # An account inherits no provider.
        server.configure(f"{server.config.read_text()}\n{CONFIG}{own_provider}\n[defaults.claude]\n{own_provider}")
        self.own_settings = self.read_own_settings()

        self.start()
        self.projects = {name: self.post("projects", folder=f"~/{name}")["id"] for name in self.repositories}
        self.accounts = {
            label: self.post("accounts", agent="claude", label=label)["id"] for label in ("Work", "Personal")
        }
        for label in self.accounts:
            self.log_in(label)

    def start(self):
        self.server.start("--public-url", self.phone_proxy.url, "--public-url", self.laptop_proxy.url)
        self.laptop_proxy.target_port = self.phone_proxy.target_port = self.server.port

    def browser(self, link, **options):
        page = self.tabs.blank(**options)
        page.goto(f"{link.url}/login?{urlsplit(self.server.sign_in_link()).query}")
        return page

    def post(self, route, **body):
        return self.server.api.post(f"/api/{route}", json=body).raise_for_status().json()

    def log_in(self, account, key=ACCOUNT_KEY):
        """Writes what the CLI's own login would store, since no real login can be reached offline."""
        trusted = {str(each.path): {"hasTrustDialogAccepted": True} for each in self.repositories.values()}
        state = {"hasCompletedOnboarding": True, "projects": trusted} | ({"primaryApiKey": key} if key else {})
        write(self.server.data / "accounts" / self.accounts[account] / ".claude.json", state)

    def read_own_settings(self):
        return {name: (self.server.home / name).read_bytes() for name in OWN_SETTINGS}

    def id_of(self, title):
        def found():
            sessions = self.server.api.get("/api/sessions").json()["sessions"]
            return next((each["id"] for each in sessions if each["title"] == title), None)

        return wait_until(found, TIMEOUT_SECONDS)

    def wait_for_state(self, title, state):
        return self.server.wait_for_state(self.id_of(title), state, TIMEOUT_SECONDS)

    def prompt(self, title, text, *steps):
        self.model.script(text, *steps)
        self.server.api.post(f"/api/sessions/{self.id_of(title)}/prompt", json={"text": text}).raise_for_status()

    def start_turn(self, title, text):
        """Starts a turn that lasts until the returned event is set."""
        self.prompt(title, text, step := Say(f"On it: {text}", finish=threading.Event()))
        wait_until(lambda: self.model.request_for(step), TIMEOUT_SECONDS)
        self.wait_for_state(title, "working")
        return step.finish

    def go_to(self, page, title):
        """Goes to a session on the canvas. A click on a task's row leads to its workspace."""
        node = Node(page, id := self.id_of(title))
        page.locator(f'[data-row="{id}"] .open').click()
        expect(node.input).to_be_focused()
        if page.locator(".workspace").count():
            page.keyboard.press("Control+Shift+O")
            expect(page.locator(".workspace")).to_have_count(0)
            run_command(page, title)  # The canvas is as it was, so the session may be out of view.
        expect(node.input).to_be_focused()
        return node

    def launch_dialog(self, page, project, agent):
        page.locator(".project-row").get_by_text(project, exact=True).click()
        return open_composer(page, agent)

    def launch(self, dialog, title):
        """Presses Start, and gives the session a title by which later steps find it."""
        with dialog.page.expect_response(lambda each: each.status == 201) as started:
            dialog.get_by_role("button", name="Start", exact=True).click()
        reply = started.value.json()
        id = reply["attempts"][0]["session"] if "attempts" in reply else reply["id"]
        self.server.api.patch(f"/api/sessions/{id}", json={"title": title}).raise_for_status()
        return Node(dialog.page, id)

    def screenshot(self, page, name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")
