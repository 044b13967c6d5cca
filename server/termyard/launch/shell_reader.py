"""Asks the user's shell what environment it has in a folder, after its rc files, a `cd` and a prompt.

The shell's input is a pipe and not a terminal, so nothing can wait for the user, or type into one of their terminals.
Only rc files that would stop for that reason get a terminal, in which nothing is ever typed.
"""

import asyncio
import os
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from termyard.launch.capture import capture
from termyard.launch.variables import ONE_SHELL
from termyard.launch.watched_files import stops_without_terminal

SCRIPTS = Path(__file__).with_name("read_environment")
KNOWN_SHELL = re.compile(r"bash|zsh|fish")
SYSTEM_FOLDER = re.compile(r"(/usr(/local)?)?/s?bin")
PRINT = 'printf "%s<{}\\n" "$TERMYARD_MARK"; /usr/bin/env -0; printf "%s>" "$TERMYARD_MARK"'
# This is for any other shell, and for a profile alone.
PLAIN_COMMAND = f'cd "$TERMYARD_FOLDER"; {PRINT.format("folder")}'
# A question gets "No". A shell that an rc file starts takes this input for a script, and so says which shell it is.
NAME_SHELL = 'export TERMYARD_SHELL="$(readlink /proc/$PPID/exe || ps -o comm= -p $PPID)"'
INPUT = "No\n" * 8 + f"/bin/sh -c '{NAME_SHELL}; {PRINT.format('nested')}'\nexec /usr/bin/env sleep 30\n"
# This gives a shell the terminal of its output as input too. The pipe moves to 9, where its script finds it.
WITH_TERMINAL = ("/bin/sh", "-c", 'TERMYARD_HAS_TERMINAL=1 exec "$@" 9<&0 <&1', "sh")
# Rc files that take longer on that terminal are probably waiting for the user, and are read again without it.
TERMINAL_SECONDS = 4
MAX_SHELLS = 3
MAX_OUTPUT_BYTES = 8 * 1024 * 1024

# No multiplexer can make its socket there, so none can start or reach a session.
NO_MULTIPLEXER = dict.fromkeys(("TMUX_TMPDIR", "SCREENDIR", "ZELLIJ_SOCKET_DIR"), os.devnull)
# An rc file that execs a multiplexer skips that line in the shell inside it.
IN_MULTIPLEXER = {
    "TMUX": f"{os.devnull}/tmux,0,0",
    "STY": "0.termyard",
    "ZELLIJ": "0",
    "TERM": "screen-256color",
    "TERM_PROGRAM": "tmux",
}

Listings = dict[str, dict[str, str]]


async def read_folder(start: Mapping[str, str], folder: Path, seconds: float) -> dict[str, str] | None:
    """Return the environment, or None if the shell ended without giving it. Raise TimeoutError after `seconds`."""
    async with asyncio.timeout(seconds):
        wants_terminal = await asyncio.to_thread(stops_without_terminal, start)
        for read in (_run_on_terminal, _follow_shells) if wants_terminal else (_follow_shells,):
            for temporary in (NO_MULTIPLEXER, NO_MULTIPLEXER | IN_MULTIPLEXER):
                try:
                    if listings := await read({**start, **temporary}, folder, seconds):
                        return _environment(listings, start, temporary)
                except TimeoutError:
                    break
    return None


async def read_profile(start: Mapping[str, str], seconds: float) -> dict[str, str] | None:
    """Return the environment of a login shell that is not interactive, or None."""
    argv = (start["SHELL"], "-l", "-c", PLAIN_COMMAND)
    listings = await _run(argv, {**start, **NO_MULTIPLEXER}, Path(start["HOME"]), seconds)
    return _environment(listings, start, NO_MULTIPLEXER) if "folder" in listings else None


async def _follow_shells(env: dict[str, str], folder: Path, seconds: float) -> Listings:
    """Run the login shell, and then any shell that its rc files start in its place."""
    shell, flags = env["SHELL"], ["-l", "-i"]
    for _ in range(MAX_SHELLS):
        # `[ -t 1 ] && exec zsh` is common in a .bashrc. The other shells would wait for answers on that terminal.
        listings = await _run(_argv(shell, flags), env, folder, seconds, to_terminal=_kind_of(shell) == "bash")
        if "rc" in listings or "nested" not in listings:
            return listings
        env = listings["nested"]
        shell, flags = env.pop("TERMYARD_SHELL", "").removeprefix("-"), ["-i"]
    return {}


async def _run_on_terminal(env: dict[str, str], folder: Path, seconds: float) -> Listings:
    """Run the login shell with a terminal as its rc files' input. Raise TimeoutError if they seem to wait there."""
    if _kind_of(env["SHELL"]) not in ("bash", "zsh"):
        return {}
    argv = (*WITH_TERMINAL, *_argv(env["SHELL"], ["-l", "-i"]))
    async with asyncio.timeout(TERMINAL_SECONDS) as limit:

        def lift_limit() -> None:
            if not limit.expired():
                limit.reschedule(None)

        return await _run(argv, env, folder, seconds, to_terminal=True, after_rc=lift_limit)


def _kind_of(shell: str) -> str | None:
    return known[0] if (known := KNOWN_SHELL.match(Path(shell).name)) else None


def _argv(shell: str, flags: list[str]) -> tuple[str, ...]:
    kind = _kind_of(shell)
    # Some rc files do less under `-c`, so a script is closer to a terminal.
    script = (str(SCRIPTS / f"script.{kind}"),) if kind else ("-c", PLAIN_COMMAND)
    no_history = ("+o", "history") if kind == "bash" else ()  # It alone would record the script's lines.
    return (shell, *no_history, *flags, *script)


async def _run(
    argv: tuple[str, ...],
    env: Mapping[str, str],
    folder: Path,
    seconds: float,
    *,
    to_terminal: bool = False,
    after_rc: Callable[[], None] = lambda: None,
) -> Listings:
    mark = secrets.token_hex(8)

    def parse(stdout: bytearray) -> Listings:
        found = re.findall(rf"{mark}<(\w+)\n(.*?){mark}>", os.fsdecode(bytes(stdout)), re.DOTALL)
        return {stage: dict(entry.split("=", 1) for entry in text.split("\0") if "=" in entry) for stage, text in found}

    def is_answered(stdout: bytearray) -> bool:
        if f"{mark}>".encode() not in stdout:
            return False
        after_rc()
        return bool(parse(stdout).keys() - {"rc"})

    # It starts at home, so that only the hooks that the user has for a `cd` or a prompt see the folder.
    home = Path(env.get("HOME", "/"))
    with suppress(OSError):
        run = await capture(
            argv,
            {**env, "TERMYARD_MARK": mark, "TERMYARD_FOLDER": str(folder)},
            seconds=seconds,
            cwd=home if await asyncio.to_thread(home.is_dir) else Path("/"),
            requests=INPUT.encode(),
            ends_input=True,
            to_terminal=to_terminal,
            is_answered=is_answered,
            max_bytes=MAX_OUTPUT_BYTES,
        )
        return parse(run.stdout)
    return {}


def _environment(listings: Listings, start: Mapping[str, str], temporary: Mapping[str, str]) -> dict[str, str]:
    # A hook may start a shell, as `poetry shell` does, or end this one.
    last = listings.get("folder") or listings.get("nested") or listings["rc"]
    after_rc = listings.get("rc", last)
    env = {name: value for name, value in last.items() if not (name in ONE_SHELL or name.startswith("TERMYARD_"))}
    originals = {name: start.get(name) for name, value in temporary.items() if env.get(name) == value}
    restored = env | originals | {"HISTFILE": after_rc.get("HISTFILE")}
    path = _restore_path(env.get("PATH", ""), after_rc.get("PATH", ""), start["PATH"])
    return {name: value for name, value in restored.items() if value is not None} | {"PATH": path}


def _restore_path(path: str, rc_path: str, start_path: str) -> str:
    """Restore the PATH entries that a profile dropped, as Debian's does, ahead of the system's."""
    folders = path.split(os.pathsep)
    lost = [folder for folder in start_path.split(os.pathsep) if folder not in (*rc_path.split(os.pathsep), *folders)]
    system = next((index for index, folder in enumerate(folders) if SYSTEM_FOLDER.fullmatch(folder)), len(folders))
    folders[system:system] = [folder for folder in lost if not SYSTEM_FOLDER.fullmatch(folder)]
    return os.pathsep.join(dict.fromkeys(filter(None, [*folders, *lost])))
