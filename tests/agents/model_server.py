"""A model server that speaks Anthropic's Messages API, and says what a test has scripted."""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UNSCRIPTED = "Nothing more to add."


@dataclass
class Say:
    text: str
    # The reply stops before its end until this is set, which keeps the agent working.
    finish: threading.Event | None = None


@dataclass
class Call:
    tool: str
    input: dict
    text: str = ""


@dataclass
class Fail:
    status: int
    message: str


@dataclass
class ModelServer:
    """`script(prompt, *steps)` gives the replies, in order, to a turn whose prompt holds that text."""

    scripts: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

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
        if not request.get("tools"):  # Not a turn: the CLI wants a title for the conversation.
            return Say(json.dumps({"title": "Scripted conversation"}))
        self.requests.append(request)
        replies_since = 0
        for message in reversed(request["messages"]):
            replies_since += message["role"] == "assistant"
            for prompt, steps in self.scripts.items():
                if message["role"] == "user" and prompt in _text_of(message):
                    return steps[replies_since] if replies_since < len(steps) else Say(UNSCRIPTED)
        return Say(UNSCRIPTED)


def _text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_message = self.path.partition("?")[0].endswith("/messages")
        step = self.server.model.next_step(request) if is_message else Fail(404, "No such route.")
        try:
            if isinstance(step, Fail):
                self._begin(step.status, "application/json")
                error = {"type": "invalid_request_error", "message": step.message}
                self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
            else:
                self._stream(step, request["model"])
        except ConnectionError:
            pass  # The user interrupted the turn.

    def log_message(self, *_):
        pass

    def _stream(self, step, model):
        self._begin(200, "text/event-stream")
        usage = {"input_tokens": 100, "output_tokens": 10}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
        self._event("message_start", message=message | {"content": [], "usage": usage})
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text})] if step.text else []
        if isinstance(step, Call):
            start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.tool, "input": {}}
            blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(step.input)}))
        for index, (start, delta) in enumerate(blocks):
            self._event("content_block_start", index=index, content_block=start)
            self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        if isinstance(step, Say) and step.finish:
            step.finish.wait()
        stop_reason = "tool_use" if isinstance(step, Call) else "end_turn"
        self._event("message_delta", delta={"stop_reason": stop_reason}, usage=usage)
        self._event("message_stop")

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _event(self, type, **fields):
        self.wfile.write(f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n".encode())
