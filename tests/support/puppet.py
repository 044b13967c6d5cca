"""A stand-in for Claude Code that does what a test tells it, for what the real one can't be made to show."""

import itertools
import json
from datetime import UTC, datetime

from tests.support.fakes import install_python
from tests.support.wait import wait_until

SOURCE = """
import json, os, re, subprocess, sys, threading, time, tty
if "TERMYARD_SESSION_ID" not in os.environ and os.isatty(0):  # A trial launch.
    print(open(os.path.expanduser("~/first-screen")).read(), flush=True)
    sys.exit(sys.stdin.read())
if "TERMYARD_SESSION_ID" not in os.environ:
    sys.exit(print(ANSWERS.get(sys.argv[-1], ANSWERS.get("models", ""))))
if "--resume" in sys.argv and os.path.exists(os.path.expanduser("~/forgets-" + os.environ["TERMYARD_SESSION_ID"])):
    sys.exit("No conversation found")
folder = os.path.expanduser(f"~/puppet-{os.getpid()}")
os.mkdir(folder)
os.mkfifo(f"{folder}/orders")
tty.setraw(0)
os.write(1, b"Puppet\\r\\n")

def keep(name, text):
    with open(f"{folder}/draft-{name}", "w") as file:
        file.write(text)
    os.rename(f"{folder}/draft-{name}", f"{folder}/{name}")

def note_keys():
    with open(f"{folder}/keys", "ab", buffering=0) as log:
        while keys := os.read(0, 1024):
            log.write(keys)
            edit(keys.decode()) if box else take_answer(keys in (b"1", b"\\x1b"))

box = {}

def edit(keys):
    for pasted, key in re.findall(r"\\x1b\\[200~(.*?)\\x1b\\[201~|(\\x1b\\[3~|.)", pending(keys), re.DOTALL):
        if key == "\\r":
            submit()
        elif key == "\\x1b":
            box["view"] = None
        elif key in ("\\x15", "\\x7f"):
            box["text"] = box["text"][: box["text"].rfind("\\n") + 1 if key == "\\x15" else -1]
        elif not box["view"] and (pasted or key.isprintable()):
            box["text"] += pasted or key
            box["view"] = box["view_on_paste"] if pasted else None
    draw()

def pending(keys):
    keys = box.pop("half", "") + keys
    if keys.count("\\x1b[200~") == keys.count("\\x1b[201~"):
        return keys
    box["half"] = keys
    return ""

def submit():
    if box["enter"] == "is a new line once":
        return box.update(enter="works", text=box["text"] + "\\n")
    if box["enter"] != "is ignored":
        text, box["text"] = box["text"].rstrip(), ""
        with open(f"{folder}/prompts", "a") as log:
            print(json.dumps(text), file=log)
    if box["enter"] == "works":
        os.makedirs(os.path.dirname(box["transcript"]), exist_ok=True)
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
        with open(box["transcript"], "a") as file:
            print(json.dumps({"operation": "enqueue", "content": text, "timestamp": at}), file=file)

def draw():
    text = box["text"] if len(box["text"]) < 60 else "[Pasted text #1]"
    rows = box["view"] or ["─" * 40, *f"❯\\xa0{text}".split("\\n"), "─" * 40]
    os.write(1, ("\\x1b[?2004h\\x1b[H\\x1b[2J" + "\\r\\n".join(rows) + "\\x1b[A\\r").encode())

def take_answer(is_one):
    if is_one and TAKES_ANSWERS:
        os.write(1, b"\\x1b[H\\x1b[2J\\x1b]7501;state=working\\a")

def obey(number, order):
    if "box" in order:
        box.update(order["box"]) if order["box"] else box.clear()
        box and draw()
        return keep(number, "")
    if "print" in order:
        os.write(1, order["print"].encode())
        return keep(number, "")
    argv = [os.environ["TERMYARD_HOOK"], "claude"]
    if order["nested"]:
        argv = [sys.executable, "-IS", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", *argv]
    printed = subprocess.run(argv, input=json.dumps(order["hook"]), capture_output=True, text=True).stdout
    keep(number, printed)
    take_answer("decision" in printed)

for name in ("keys", "prompts"):
    open(f"{folder}/{name}", "w").close()
threading.Thread(target=note_keys, daemon=True).start()
orders = open(os.open(f"{folder}/orders", os.O_RDWR))
keep("argv", json.dumps(sys.argv[1:]))
for line in orders:
    threading.Thread(target=obey, args=json.loads(line), daemon=True).start()
"""
RULE = "─" * 60


def install_puppet(server, answers=None, *, takes_answers=False):
    """`answers` are for probes, by their last argument. With `takes_answers`, it goes on working after one."""
    install_python(server, "claude", f"ANSWERS, TAKES_ANSWERS = {answers or {}!r}, {takes_answers}\n{SOURCE}")


class Puppet:
    """Of the process that the session has now."""

    def __init__(self, server, id):
        self.server, self.id = server, id
        self.conversation = self.session["conversation_id"]
        self._folder = server.home / f"puppet-{self.session['pid']}"
        self._numbers = itertools.count()
        self.argv = json.loads(self._result("argv"))

    @classmethod
    def open(cls, server, **options):
        install_puppet(server)
        return cls(server, server.open("claude", **options)["id"])

    @property
    def session(self):
        return self.server.session(self.id)

    @property
    def keys(self):
        return (self._folder / "keys").read_bytes()

    @property
    def prompts(self):
        """What has been submitted from its box."""
        return [json.loads(line) for line in (self._folder / "prompts").read_text().splitlines()]

    @property
    def transcript(self):
        return self.server.home / ".claude" / "projects" / "home" / f"{self.conversation}.jsonl"

    def post(self, action, **body):
        return self.server.api.post(f"/api/sessions/{self.id}/{action}", json=body)

    def wait_for(self, holds):
        return wait_until(lambda: holds(session := self.session) and session, explain=lambda: self.session)

    def wait_for_state(self, state):
        return self.server.wait_for_state(self.id, state)

    def print(self, text):
        self._order(print=text)()

    def report(self, body):
        self.print(f"\x1b]7501;{body}\x1b\\")

    def show_box(self, text="", *, view=None, view_on_paste=None, enter="works"):
        """Until the next `show`, it has an input box, and queues what is submitted there.

        A view is rows that cover the box until Esc. Enter `works`, `is ignored`, `is a new line once` or
        `loses the text`.
        """
        settings = {"text": text, "view": view, "view_on_paste": view_on_paste, "enter": enter}
        self._order(box=settings | {"transcript": str(self.transcript)})()
        self.server.wait_for_text(self.id, view[-1] if view else f"❯\xa0{text.partition(chr(10))[0]}")
        return self

    def show(self, *lines):
        """An answer that was waiting for this screen may clear it before we see it."""
        self._order(box=None)()
        keys, last_line = self.keys, lines[-1].strip()
        self.print("\x1b[2J\x1b[H" + "\r\n".join(lines))
        wait_until(lambda: last_line in self.server.screen(self.id) or self.keys != keys, explain=lambda: lines)

    def show_permission(self, command):
        frame = "╌" * len(RULE)
        self.show(
            RULE, " Bash command", frame, f" {command}", frame, " Do you want to proceed?", " ❯ 1. Yes", "   2. No"
        )

    def fire(self, name, **fields):
        """Returns what the hook printed."""
        return self.begin_hook(name, **fields)()

    def begin_hook(self, name, nested=False, **fields):
        """Returns the function that waits for its end."""
        return self._order(hook={"hook_event_name": name, "session_id": self.conversation, **fields}, nested=nested)

    def forget(self):
        """From now on it ends when it is asked to resume."""
        (self.server.home / f"forgets-{self.id}").touch()

    def turn(self):
        self.fire("UserPromptSubmit")
        self.fire("Stop")

    def write(self, *records):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.writelines(f"{json.dumps({'timestamp': datetime.now(UTC).isoformat()} | each)}\n" for each in records)

    def _order(self, **order):
        number = f"{next(self._numbers):03}"
        (self._folder / "orders").write_text(json.dumps([number, order]) + "\n")
        return lambda: self._result(number)

    def _result(self, name):
        wait_until((self._folder / name).exists, explain=lambda: f"The puppet has not done {name}.")
        return (self._folder / name).read_text()


def reply(id, text="Done.", *, input=100, cached=1000, output=10):
    """A record of its transcript."""
    usage = {"input_tokens": input, "cache_read_input_tokens": cached, "output_tokens": output}
    message = {"id": id, "model": "opus", "content": [{"type": "text", "text": text}], "usage": usage}
    return {"type": "assistant", "message": message}
