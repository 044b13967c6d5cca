"""The files of the mailbox, a folder through which our plug-in inside a CLI receives prompts."""

from importlib.resources import files
from pathlib import Path

MAILBOX_FOLDER = "mailbox"
# Each launch empties this file, and the plug-in writes its process id there.
LISTENER_FILE = "listener"
MODULE = files(__package__).joinpath("mailbox.js").read_text()


def mailbox_files(session_folder: Path, plugin_folder: Path) -> dict[Path, str]:
    return {plugin_folder / "mailbox.js": MODULE, session_folder / MAILBOX_FOLDER / LISTENER_FILE: ""}
