"""Finds the files that decide a folder's environment, and notices when one changes. Blocking."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from termyard.launch.variables import read_direnv

# A missing file has None.
Stamps = dict[Path, tuple[int, int, int] | None]

XDG_DEFAULTS = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
USER_RC_FILES = (
    "~/.{profile,bash_profile,bash_login,bashrc,zshenv,kshrc}",
    "${ZDOTDIR:-$HOME}/.{zshenv,zprofile,zshrc,zlogin}",
)
RC_FILES = (
    *("/etc/{profile,bash.bashrc,bashrc,zshenv,zprofile,zshrc}", "/etc/{zsh,fish,fish/conf.d}/*"),
    *USER_RC_FILES,
    "$XDG_CONFIG_HOME/fish/{config.fish,fish_variables,conf.d/*}",
)
# These say which folders are trusted, and which versions are installed.
TOOL_STATE = (
    *("$XDG_DATA_HOME/direnv/{allow,deny}", "$XDG_CONFIG_HOME/{direnv,direnv/lib,mise,mise/conf.d}/*", "~/.direnvrc"),
    *("$XDG_STATE_HOME/mise/{trusted,ignored}-configs", "$XDG_DATA_HOME/mise/installs/*"),
    *("${NVM_DIR:-$HOME/.nvm}/{alias/default,versions/node}", "$XDG_DATA_HOME/fnm/{aliases,node-versions}"),
    *("${PYENV_ROOT:-$HOME/.pyenv}/{version,versions}", "~/.autoenv_authorized", "$ZSH_CACHE_DIR/dotenv-allowed.list"),
)
# Hooks look for these in a folder and in those above it.
FOLDER_FILES = (
    *(".envrc", ".env", ".env.local", ".venv", "venv", ".tool-versions", ".nvmrc", ".sdkmanrc", "package.json"),
    *(f".{language}-version" for language in ("node", "python", "ruby", "go", "java")),
    *(f"{dot}mise{kind}.toml" for dot in ("", ".", ".config/") for kind in ("", ".local")),
    *(f"{folder}/config.toml" for folder in ("mise", ".mise", ".config/mise")),
)
# A path that a script reads, or a variable that may be a part of one.
MENTION = re.compile(
    r"""(?:^|[\s;&|(])(?:(?:source|\\?\.|cat|in)[ \t]+|<[ \t]*)(?P<path>["']?[~/$][^\s;&|)]*)"""
    r"""|^[ \t]*(?:(?:export[ \t]+)?(?=\w+=)|set[ \t]+(?:-\w+[ \t]+)*)(?P<name>\w+)[= ](?P<value>["']?[~/$][^\s;]*)""",
    re.MULTILINE,
)
# A line such as `tty -s || return`.
TERMINAL_GUARD = re.compile(r"^[^#\n]*(-t [01]|tty -s)\b.*(then|\|\||&&)\s+(return|exit)\b", re.MULTILINE)
VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})")
BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
MAX_FILES = 500
MAX_SCRIPT_BYTES = 256 * 1024


def stamp_inputs(folder: Path, env: Mapping[str, str]) -> Stamps:
    """Stamp the files that are known before the shell runs, so that an edit while it runs is noticed too."""
    variables = _with_xdg(env)
    named = (path for pattern in (*RC_FILES, *TOOL_STATE) for path in _paths(pattern, variables))
    return _stamp([*named, *(each / name for each in (folder, *folder.parents) for name in FOLDER_FILES)])


def stamp_dependencies(env: Mapping[str, str]) -> Stamps:
    """Stamp the files that the rc files read in turn, and those that direnv watches. `env` is the shell's answer."""
    variables, watches = _with_xdg(env), read_direnv(env.get("DIRENV_WATCHES", "")) or []
    watched = (Path(path) for watch in watches if (path := watch.get("Path") or watch.get("path")))
    state = (path for pattern in TOOL_STATE for path in _paths(pattern, variables))
    return _stamp([*islice(watched, MAX_FILES), *state, *_scripts(variables)])


def stops_without_terminal(env: Mapping[str, str]) -> bool:
    """Whether one of the user's rc files skips the rest of its lines if it has no terminal."""
    return any(TERMINAL_GUARD.search(_read(path)) for pattern in USER_RC_FILES for path in _paths(pattern, env))


def have_changed(stamps: Stamps) -> bool:
    return _stamp(stamps) != stamps


def _stamp(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError, ValueError):
            file = path.stat()
            stamps[path] = file.st_ino, file.st_size, file.st_ctime_ns
    return stamps


def _with_xdg(env: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{env.get('HOME')}/{folder}" for name, folder in XDG_DEFAULTS.items()} | dict(env)


def _scripts(variables: dict[str, str]) -> set[Path]:
    """Follow `source` and its like from the rc files, as far as that can be done without running them."""
    found: set[Path] = set()
    patterns = deque(RC_FILES)
    while patterns and len(found) < MAX_FILES:
        for path in set(_paths(patterns.popleft(), variables)) - found:
            found.add(path)
            for mention in MENTION.finditer(_read(path)):
                if mention["path"]:
                    patterns.append(mention["path"])
                elif (value := _expand(mention["value"], variables)).startswith("/"):
                    variables.setdefault(mention["name"], value)
    return found


def _read(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size < MAX_SCRIPT_BYTES:
            return os.fsdecode(path.read_bytes())
    return ""


def _expand(word: str, variables: Mapping[str, str]) -> str:
    """Expand a shell's word. An unknown variable stays as it is."""
    word = re.sub(r"^~(?=/)", "$HOME", re.sub(r"""["']""", "", word))
    return VARIABLE.sub(
        lambda it: variables.get(it[1] or it[2]) or (it[3] and _expand(it[3], variables)) or it[0], word
    )


def _paths(pattern: str, variables: Mapping[str, str]) -> Iterator[Path]:
    """Yield the paths that a word stands for. With `*`, that includes their folder, which shows any new file."""
    text = _expand(pattern, variables)
    if not text.startswith("/") or text.startswith(("/dev/", "/proc/", "/sys/")):
        return
    if braces := BRACES.search(text):
        for each in braces[1].split(","):
            yield from islice(_paths(f"{text[: braces.start()]}{each}{text[braces.end() :]}", {}), MAX_FILES)
    elif "*" in text:
        yield Path(text.partition("*")[0].rpartition("/")[0] or "/")
        yield from map(Path, islice(glob.iglob(text), MAX_FILES))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    else:
        yield Path(text)
