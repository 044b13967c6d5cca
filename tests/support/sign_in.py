"""Signs in over HTTP as a browser does, and edits stored sign-ins."""

import json
import re
import secrets
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from hashlib import sha256
from hmac import digest

import httpx

from tests.support.tab import Tab

SECRET_HEADER = "X-Termyard-Secret"


class Browser(httpx.Client):
    """Does what the login page's script does, and then calls the API as the page does."""

    def __init__(self, server, **options):
        super().__init__(base_url=server.url, trust_env=False, verify=False, **options)
        self.server = server

    @property
    def secret(self):
        return self.headers.get(SECRET_HEADER)

    def submit(self, **form):
        response = self.post("/login", data=form | {"secret": self.secret or ""})
        if found := re.search(r'name="termyard-secret" content="(.+?)"', response.text):
            self.headers[SECRET_HEADER] = found[1]
        return response

    def open_link(self, link):
        return self.submit(code=re.search(r'name="code" value="(.+?)"', self.get(link).text)[1])

    def is_signed_in(self):
        return self.refusal() is None

    def refusal(self):
        """Returns the error code that the API gives this browser, or None if it is signed in."""
        response = self.post("/api/access/check")
        return None if response.is_success else response.json()["error"]["code"]

    def open_tab(self):
        return Tab(self.server, additional_headers={}, subprotocols=["termyard", f"secret.{self.secret}"])


def signed_in(server, link=None, **options):
    browser = Browser(server, **options)
    browser.open_link(link or server.sign_in_link()).raise_for_status()
    return browser


def change_stopped_database(server, statement, *values):
    with closing(sqlite3.connect(server.data / "termyard.db")) as database, database:
        database.execute(statement, values)


def expire_sign_ins(server):
    """Makes every sign-in of a stopped server years old, and starts the server."""
    long_ago = "json_set(document, '$.signed_in_at', '2001-01-01T00:00:00Z')"
    change_stopped_database(server, f"UPDATE devices SET document = {long_ago}")
    server.start()


def add_cookie_sign_in(server):
    """Restarts the server with a sign-in as version 0.1.0 stored them. Returns the name and value of its cookie."""
    cookie = secrets.token_urlsafe(32)
    id = sha256(cookie.encode()).hexdigest()
    seal = digest(server.token.encode(), id.encode(), "sha256").hex()
    document = {"signed_in_at": datetime.now(UTC).isoformat(), "name": "Old phone", "address": "::1", "seal": seal}
    server.stop()
    change_stopped_database(server, "INSERT INTO devices VALUES (?, ?)", id, json.dumps(document))
    server.start()
    return "termyard_0123abcd", cookie
