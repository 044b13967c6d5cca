"""A fake Claude Code that a test controls through a FIFO, for behaviour that the real one can't be made to show."""

import itertools
import json
from datetime import UTC, datetime

from tests.support.fakes import install_python
from tests.support.wait import wait_until

SOURCE = """
import json, os, re, subprocess, sys, threading, time, tty
if "TERMYARD_SESSION_ID" not in os.environ and os.isatty(0):  # A launch that probes the permission mode.
    print(open(os.path.expanduser("~/first-screen")).read(), flush=True)
    sys.exit(sys.stdin.read())
if "TERMYARD_SESSION_ID" not in os.environ:
    sys.exit(print(ANSWERS.get(sys.argv[-1], ANSWERS.get("models", ""))))
if "--resume" in sys.argv and os.path.exists(os.path.expanduser("~/no-resume-" + os.environ["TERMYARD_SESSION_ID"])):
    sys.exit("No conversation found")
folder = os.path.expanduser(f"~/fake-claude-{os.getpid()}")
os.mkdir(folder)
os.mkfifo(f"{folder}/commands")
tty.setraw(0)
os.write(1, b"Fake Claude\\r\\n")

def write_result(name, text):
    with open(f"{folder}/draft-{name}", "w") as file:
        file.write(text)
    os.rename(f"{folder}/draft-{name}", f"{folder}/{name}")

def record_keys():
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

def run_command(number, command):
    if "box" in command:
        box.update(command["box"]) if command["box"] else box.clear()
        box and draw()
        return write_result(number, "")
    if "print" in command:
        os.write(1, command["print"].encode())
        return write_result(number, "")
    argv = [os.environ["TERMYARD_HOOK"], "claude"]
    if command["nested"]:
        argv = [sys.executable, "-IS", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", *argv]
    printed = subprocess.run(argv, input=json.dumps(command["hook"]), capture_output=True, text=True).stdout
    write_result(number, printed)
    take_answer("decision" in printed)

for name in ("keys", "prompts"):
    open(f"{folder}/{name}", "w").close()
threading.Thread(target=record_keys, daemon=True).start()
commands = open(os.open(f"{folder}/commands", os.O_RDWR))
write_result("argv", json.dumps(sys.argv[1:]))
for line in commands:
    threading.Thread(target=run_command, args=json.loads(line), daemon=True).start()
"""
RULE = "─" * 60


def install_fake_claude(server, answers=None, *, takes_answers=False):
    """Installs the fake as `claude`.

    `answers` maps a probe's last argument to its output. With `takes_answers`, the fake goes back to working once a
    dialog is answered.
    """
    install_python(server, "claude", f"ANSWERS, TAKES_ANSWERS = {answers or {}!r}, {takes_answers}\n{SOURCE}")


class FakeClaude:
    """Controls the fake in a session's current process. After a restart, make a new one."""

    def __init__(self, server, id):
        self.server, self.id = server, id
        self.conversation = self.session["conversation_id"]
        self._folder = server.home / f"fake-claude-{self.session['pid']}"
        self._command_numbers = itertools.count()
        self.argv = json.loads(self._result("argv"))

    @classmethod
    def open(cls, server, **options):
        install_fake_claude(server)
        return cls(server, server.open("claude", **options)["id"])

    @property
    def session(self):
        return self.server.session(self.id)

    @property
    def keys(self):
        return (self._folder / "keys").read_bytes()

    @property
    def prompts(self):
        """The prompts that have been submitted from its input box."""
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
        self._send(print=text)()

    def report(self, body):
        """Prints an OSC 7501 status report."""
        self.print(f"\x1b]7501;{body}\x1b\\")

    def show_box(self, text="", *, view=None, view_on_paste=None, enter="works"):
        """Draws an input box until the next `show`. Text that is submitted there is queued.

        `view` is a list of rows that cover the box until Esc. `enter` is `works`, `is ignored`, `is a new line once` or
        `loses the text`.
        """
        settings = {"text": text, "view": view, "view_on_paste": view_on_paste, "enter": enter}
        self._send(box=settings | {"transcript": str(self.transcript)})()
        self.server.wait_for_text(self.id, view[-1] if view else f"❯\xa0{text.partition(chr(10))[0]}")
        return self

    def show(self, *lines):
        """Draws these lines. A pending answer may clear them before the test sees them, so a key also ends the wait."""
        self._send(box=None)()
        keys, last_line = self.keys, lines[-1].strip()
        self.print("\x1b[2J\x1b[H" + "\r\n".join(lines))
        wait_until(lambda: last_line in self.server.screen(self.id) or self.keys != keys, explain=lambda: lines)

    def show_permission(self, command):
        frame = "╌" * len(RULE)
        self.show(
            RULE, " Bash command", frame, f" {command}", frame, " Do you want to proceed?", " ❯ 1. Yes", "   2. No"
        )

    def fire(self, name, **fields):
        """Runs a hook, and returns what it printed."""
        return self.begin_hook(name, **fields)()

    def begin_hook(self, name, nested=False, **fields):
        """Starts a hook, and returns a function that waits for its output."""
        return self._send(hook={"hook_event_name": name, "session_id": self.conversation, **fields}, nested=nested)

    def break_resume(self):
        """From now on, the fake exits when it is started with `--resume`."""
        (self.server.home / f"no-resume-{self.id}").touch()

    def turn(self):
        self.fire("UserPromptSubmit")
        self.fire("Stop")

    def write(self, *records):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.writelines(f"{json.dumps({'timestamp': datetime.now(UTC).isoformat()} | each)}\n" for each in records)

    def _send(self, **command):
        number = f"{next(self._command_numbers):03}"
        (self._folder / "commands").write_text(json.dumps([number, command]) + "\n")
        return lambda: self._result(number)

    def _result(self, name):
        wait_until((self._folder / name).exists, explain=lambda: f"The fake Claude Code has not finished {name}.")
        return (self._folder / name).read_text()


def reply(id, text="Done.", *, input=100, cached=1000, output=10):
    """Builds an assistant message for the transcript."""
    usage = {"input_tokens": input, "cache_read_input_tokens": cached, "output_tokens": output}
    message = {"id": id, "model": "opus", "content": [{"type": "text", "text": text}], "usage": usage}
    return {"type": "assistant", "message": message}
