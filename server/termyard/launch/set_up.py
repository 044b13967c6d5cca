"""`set_up.py OPTIONS AGENT [ARGS]` runs the user's set-up command in a terminal, then execs the agent.

It imports nothing of Termyard's, which may be upgraded while it waits. It reports its status by OSC 7501.
"""

# ruff: noqa: T201 (the terminal is its only output)
import base64
import json
import os
import signal
import subprocess
import sys
import termios
import tty

RUNNING = "Running the set-up command"
BOLD, RED, PLAIN = "\x1b[1m", "\x1b[1;31m", "\x1b[0m"
TOP_LEFT = "\x1b[H"
CONTINUE, RETRY, QUIT = b"\r", b"r", b"q"
ANSWERS = {b"\r": CONTINUE, b"\n": CONTINUE, b"r": RETRY, b"q": QUIT, b"\x03": QUIT, b"\x04": QUIT, b"": QUIT}


def wrap(argv: tuple[str, ...], command: str, env: dict[str, str], label: str, *, is_shell: bool) -> tuple[str, ...]:
    """Return an argv that runs `command` with `env` added, and then `argv`."""
    options = {"command": command, "env": env, "label": label, "is_shell": is_shell}
    return (sys.executable, "-I", "-S", __file__, json.dumps(options), *argv)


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
    while code := run(options["command"], os.environ | options["env"]):
        answer = ask(code, options["label"])
        if answer == QUIT:
            sys.exit(code)
        if answer == CONTINUE:
            break
    if not options["is_shell"]:
        scroll_away()
    report("clear")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the agent would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(argv[0], argv)
    except OSError as error:
        sys.exit(f"Could not start {argv[0]}: {error.strerror}.")


if __name__ == "__main__":
    main()
