"""A model server that says what a test has scripted, in whichever API it is asked."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents.model_apis import anthropic, gemini, openai_chat, openai_responses
from tests.agents.steps import Fail, Say

APIS = (anthropic, gemini, openai_chat, openai_responses)
UNSCRIPTED = "Nothing more to add."


@dataclass
class Request:
    model: str
    messages: list  # Of (role, text).
    body: dict
    headers: dict

    @property
    def text(self):
        """All that it holds, as JSON."""
        return json.dumps(self.body)

    def has_prompt(self, prompt):
        return any(role == "user" and prompt in text for role, text in self.messages)


@dataclass
class ModelServer:
    """`script(prompt, *steps)` gives the replies, in order, to a turn whose prompt holds that text."""

    scripts: dict = field(default_factory=dict)
    # Those that belong to a turn.
    requests: list = field(default_factory=list)
    # Of every POST, whatever it asked for.
    paths: list = field(default_factory=list)

    def script(self, prompt, *steps):
        self.scripts[prompt] = steps

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *_):
        for step in (step for steps in self.scripts.values() for step in steps):
            if isinstance(step, Say) and step.finish:
                step.finish.set()
        self._http.shutdown()
        self._http.server_close()

    def next_step(self, request):
        if _asks_for_title(request.body):
            return Say(json.dumps({"title": "Scripted conversation"}))
        self.requests.append(request)
        replies_since = 0
        for role, text in reversed(request.messages):
            replies_since += role == "assistant"
            for prompt, steps in list(self.scripts.items()):
                if role == "user" and prompt in text:
                    return steps[replies_since] if replies_since < len(steps) else Say(UNSCRIPTED)
        return Say(UNSCRIPTED)


def _asks_for_title(body):
    if "input" in body:  # Codex may put its tools among the messages, so only the format of the reply tells.
        return "format" in (body.get("text") or {})
    return not body.get("tools")


def _text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        self.server.model.paths.append(path)
        try:
            for api in APIS:
                if route := re.search(api.ROUTE, path):
                    return self._answer(api, route.groupdict() | json.loads(content))
            self._fail(Fail(404, "No such route."))
        except ConnectionError:
            pass  # The user interrupted the turn.

    def log_message(self, *_):
        pass

    def _answer(self, api, body):
        messages = [(role, _text_of(content)) for role, content in api.messages(body)]
        step = self.server.model.next_step(Request(body["model"], messages, body, dict(self.headers)))
        if isinstance(step, Fail):
            self._fail(step)
            return
        self._begin(200, "text/event-stream")
        for event in api.events(step, body["model"]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _fail(self, step):
        self._begin(step.status, "application/json")
        error = {"type": "invalid_request_error", "message": step.message}
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
