"""Lists the modules and transports that the product consists of. None is imported until it is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Part:
    reference: str  # It is spelt like an entry point.
    about: str
    is_core: bool = False
    # It is switched off if any of these is. They are parts of the same kind that come before it.
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Profile:
    modules: Mapping[str, Part]
    transports: Mapping[str, Part]


def _feature(path: str, about: str, *, is_core: bool = False, needs: tuple[str, ...] = ()) -> Part:
    return Part(f"termyard.features.{path}:module", about, is_core, needs)


# A plug-in may already have any plain name, so a new module gets one with a dot.
# Modules start in this order, and stop in reverse. Those before `sessions.host` hear what it replays.
STANDARD = Profile(
    modules={
        "access": _feature("access.operations", "Sign-ins, devices and the access token", is_core=True),
        "server.health": _feature("health", "Notices of what is wrong with the server itself", is_core=True),
        "projects": _feature("projects", "Projects", is_core=True),
        "agents": _feature("agents", "The installed agents and their models", is_core=True),
        "sessions": Part("termyard.sessions.operations:module", "Listing, renaming and closing sessions", is_core=True),
        "accounts": _feature("accounts", "An agent's logins", is_core=True),
        "status": _feature("status.operations", "Finding out what each session is doing", is_core=True),
        "status.shells": _feature("shells.watch", "What each shell is running", is_core=True),
        "sessions.host": Part("termyard.sessions.host_sync:module", "The connection to the PTY host", is_core=True),
        "conversations": _feature("conversations.operations", "Restarting, parking and forking", is_core=True),
        "canvas": _feature("canvas.operations", "Layout, notes and groups", is_core=True),
        "sessions.recovery": _feature("recovery", "Sessions that the database has lost", is_core=True),
        "server.folder": _feature("data_folder", "Rewriting the data folder if it is deleted", is_core=True),
        "links": _feature("links.operations", "What an agent may see and do", is_core=True),
        "terminals": _feature("terminals.operations", "Terminal streams, screens and uploads", is_core=True),
        "terminals.input": _feature("input.operations", "Typing and prompts", is_core=True),
        "sessions.launch": _feature("launch", "Opening sessions", is_core=True),
        "status.inbox": _feature("inbox.operations", "The inbox and answers", is_core=True),
        "config": _feature("config.operations", "Editing agents in the config file", is_core=True),
        "tools": _feature("tools.operations", "Tools that are meant for agents, and their guides", is_core=True),
        "presets": _feature("presets", "Saved launches"),
        "prompts": _feature("prompts.operations", "One prompt to several sessions, and follow-ups"),
        "reading": _feature("transcripts", "Transcripts"),
        "search": _feature("search", "Searching all screens"),
        "git": _feature("git.operations", "Branches, changed files and worktrees"),
        "diffs": _feature("diffs.operations", "Diffs and line comments", needs=("git",)),
        "git.tasks": _feature("tasks.operations", "Tasks, with their attempts and states", needs=("git",)),
        "machines": _feature("machines.operations", "Other machines, if the config file names any"),
        "alerts": _feature("alerts.operations", "Sounds, notifications, pushes and the webhook"),
    },
    transports={
        "http": Part("termyard.transports.http:Http", "The operations, for the page, scripts and `termyard ctl`"),
        "websocket": Part("termyard.transports.socket:Sockets", "Terminal streams and events"),
        "hooks": Part("termyard.transports.hooks:Hooks", "Status reports from agents' hooks"),
        "mcp": Part("termyard.transports.mcp:Mcp", "The tools that `termyard mcp` offers"),
        "page": Part("termyard.transports.pages:Pages", "The canvas in a browser", needs=("http", "websocket")),
    },
)

HEADLESS = replace(STANDARD, transports={name: part for name, part in STANDARD.transports.items() if name != "page"})
