"""A fake model server that gives scripted replies in the APIs of Anthropic, Gemini and OpenAI."""

import json
import re
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

from tests.agents.model_apis import anthropic, gemini, openai_chat, openai_responses
from tests.agents.model_steps import Call, Fail, Say, hold

APIS = (anthropic, gemini, openai_chat, openai_responses)
UNSCRIPTED = "Nothing more to add."


@dataclass
class Request:
    model: str
    messages: list  # Of (role, text).
    body: dict
    headers: dict
    results: list  # The tool results in the request, each as JSON.
    step: object = None  # The step that answered it.

    @property
    def text(self):
        """The whole body, as JSON."""
        return json.dumps(self.body)

    def has_prompt(self, prompt):
        return any(role == "user" and prompt in text for role, text in self.messages)


@dataclass
class ModelServer:
    """`script(prompt, *steps)` gives the replies, in order, to a turn whose prompt holds that text.

    A subagent's prompt takes a script like any other.
    """

    scripts: dict = field(default_factory=dict)
    # The title to give a conversation whose prompt holds that text.
    titles: dict = field(default_factory=dict)
    # The requests that belong to a turn.
    requests: list = field(default_factory=list)
    # The others, such as for a title or for a review of a command.
    side_requests: list = field(default_factory=list)
    # The path of every POST, including those outside a turn.
    paths: list = field(default_factory=list)
    # The line and the headers of every request, whatever its method.
    request_log: list = field(default_factory=list)

    def script(self, prompt, *steps):
        self.scripts[prompt] = steps

    def request_for(self, step):
        """Returns the latest request that this step object answered, or None."""
        return next((request for request in reversed(self.requests) if request.step is step), None)

    def forget_scripts(self):
        for step in (step for steps in self.scripts.values() for step in steps if step.finish):
            step.finish.set()
        self.scripts.clear()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.forget_scripts()
        self._http.shutdown()
        self._http.server_close()

    def next_step(self, request):
        if _asks_for_title(request.body):
            self.side_requests.append(request)
            named = (title for prompt, title in self.titles.items() if prompt in request.text)
            return Say(json.dumps({"title": next(named, "Scripted conversation")}))
        request.step = self._scripted(request.messages)
        self.requests.append(request)
        if isinstance(request.step, Call) and callable(request.step.input):
            return replace(request.step, input=request.step.input(request.results))
        return request.step

    def _scripted(self, messages):
        scripts, replies_since = dict(self.scripts), 0
        # One reply can be several messages in a row, and so can the prompts of turns that got no reply.
        for role, group in groupby(reversed(messages), lambda message: message[0]):
            replies_since += role == "assistant"
            text = "\n".join(reversed([text for _, text in group]))
            if role == "user" and (found := [prompt for prompt in scripts if prompt in text]):
                steps = scripts[max(found, key=text.rfind)]
                return steps[replies_since] if replies_since < len(steps) else Say(UNSCRIPTED)
        return Say(UNSCRIPTED)


def _asks_for_title(body):
    if "input" in body:  # Codex may put its tools among the messages, so go by the reply format.
        return "format" in (body.get("text") or {})
    return not body.get("tools") or '"name": "session_title"' in json.dumps(body["tools"][0])


def _text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        if is_valid := super().parse_request():
            self.server.model.request_log.append(f"{self.requestline}\n{self.headers}")
        return is_valid

    def do_GET(self):
        # On a 426, Codex falls back from a WebSocket to HTTP at once.
        self.wfile.write(b"HTTP/1.1 %d -\r\nConnection: close\r\n\r\n" % (426 if "Upgrade" in self.headers else 404))

    def do_POST(self):
        content, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        self.server.model.paths.append(path)
        try:
            for api in APIS:
                if route := re.search(api.ROUTE, path):
                    return self._answer(api, route.groupdict() | json.loads(content))
            self._fail(anthropic, Fail(404, "No such route."))
        except ConnectionError:
            pass  # The user interrupted the turn.

    def log_message(self, *_):
        pass

    def _answer(self, api, body):
        messages = [(role, _text_of(content)) for role, content in api.messages(body)]
        results = [json.dumps(result) for result in api.results(body)]
        request = Request(body["model"], messages, body, dict(self.headers), results)
        step = self.server.model.next_step(request)
        if isinstance(step, Fail):
            self._fail(api, step)
            return
        self._begin(200, "text/event-stream")
        for event in api.events(step, body["model"]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _fail(self, api, step):
        hold(step)
        self._begin(step.status, "application/json")
        self.wfile.write(json.dumps(api.error(step)).encode())

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
