"""`set_up.py OPTIONS AGENT [ARGS]` runs the user's set-up command in a terminal, then execs the agent.

It imports nothing of Termyard's, which may be upgraded while it waits. It reports its status by OSC 7501.

The command may change the folder's environment, as `direnv allow` does. So its last report asks the server to plan the
agent's launch again, and the server answers in a file.
"""

# ruff: noqa: T201 (the terminal is its only output)
import base64
import json
import os
import signal
import subprocess
import sys
import termios
import time
import tty
from contextlib import suppress
from pathlib import Path

RUNNING = "Running the set-up command"
BOLD, RED, PLAIN = "\x1b[1m", "\x1b[1;31m", "\x1b[0m"
TOP_LEFT = "\x1b[H"
CONTINUE, RETRY, QUIT = b"\r", b"r", b"q"
ANSWERS = {b"\r": CONTINUE, b"\n": CONTINUE, b"r": RETRY, b"q": QUIT, b"\x03": QUIT, b"\x04": QUIT, b"": QUIT}
WANTS_PLAN, PLAN_FILE, ENV_FILE = "plan=again", "set-up-plan.json", "set-up-env.json"
PLAN_SECONDS, POLL_SECONDS = 60, 0.02


def wrap(
    command: str, env: dict[str, str], label: str, folder: Path, *, is_shell: bool
) -> tuple[tuple[str, ...], dict[Path, str]]:
    """Return Python's arguments, which go before the agent's argv, and a file that keeps `env` off the command line."""
    options = {"command": command, "label": label, "is_shell": is_shell, "folder": str(folder), "server": os.getpid()}
    return (__file__, json.dumps(options)), {folder / ENV_FILE: json.dumps(env)}


def take(path: Path) -> str:
    """Read a file and delete it, since an environment holds secrets."""
    text = path.read_text()
    path.unlink()
    return text


def plan_again(argv: list[str], folder: Path, server: int) -> tuple[list[str], dict[str, str]]:
    """Return the agent's new argv and environment, or the first ones if the server that planned them has gone."""
    report(f"working:{WANTS_PLAN}", RUNNING)
    deadline = time.monotonic() + PLAN_SECONDS
    with suppress(OSError):
        while not (folder / PLAN_FILE).exists() and time.monotonic() < deadline:
            os.kill(server, 0)
            time.sleep(POLL_SECONDS)
        plan = json.loads(take(folder / PLAN_FILE))
        if "problem" not in plan:
            return plan["argv"], plan["env"]
        print(f"{RED}The agent gets the environment from before the set-up command.{PLAIN} {plan['problem']}")
    return argv, dict(os.environ)


def report(state: str, message: str = "") -> None:
    print(f"\x1b]7501;state={state}:msg={base64.b64encode(message.encode()).decode()}\x1b\\", end="", flush=True)


def run(command: str, env: dict[str, str]) -> int:
    report("working", RUNNING)
    print(f"{BOLD}$ {command}{PLAIN}", flush=True)
    modes = termios.tcgetattr(0)
    try:
        code = subprocess.call([env.get("SHELL", "/bin/sh"), "-c", command], env=env)
    except OSError as error:
        print(error)
        code = 127
    termios.tcsetattr(0, termios.TCSADRAIN, modes)
    return code if code >= 0 else 128 - code


def ask(code: int, label: str) -> bytes:
    failure = f"The set-up command failed with exit code {code}"
    print(f"\n{RED}{failure}.{PLAIN}")
    print(f"{BOLD}Enter{PLAIN} starts {label} anyway, {BOLD}r{PLAIN} runs it again, {BOLD}q{PLAIN} quits.", flush=True)
    modes = termios.tcgetattr(0)
    tty.setraw(0)  # This also drops what was typed before the question.
    report("blocked:kind=question", failure)
    while (key := os.read(0, 1).lower()) not in ANSWERS:
        pass
    termios.tcsetattr(0, termios.TCSAFLUSH, modes)
    return ANSWERS[key]


def scroll_away() -> None:
    """Scroll the command's output away, so that it isn't mistaken for the agent's first output."""
    print("\n" * os.get_terminal_size().lines, end=TOP_LEFT, flush=True)


def main() -> None:
    options, argv = json.loads(sys.argv[1]), sys.argv[2:]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C ends the command, and leaves the choice to the user.
    folder, env = Path(options["folder"]), dict(os.environ)
    command_env = env | json.loads(take(folder / ENV_FILE))
    while code := run(options["command"], command_env):
        answer = ask(code, options["label"])
        if answer == QUIT:
            sys.exit(code)
        if answer == CONTINUE:
            break
    if not options["is_shell"]:
        argv, env = plan_again(argv, folder, options["server"])
        scroll_away()
        termios.tcflush(0, termios.TCIFLUSH)  # Unread keys would answer the agent's first dialog.
    report("clear")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the agent would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(argv[0], argv, env)
    except OSError as error:
        sys.exit(f"Could not start {argv[0]}: {error.strerror}.")


if __name__ == "__main__":
    main()
