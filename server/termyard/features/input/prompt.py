"""A prompt's text. It recognises commands, and checks whether what a CLI shows or reports is that text."""

import os
import re
import shlex
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import psutil

from termyard.agents.forms import CONTROL
from termyard.agents.input_box import SHELL_COMMAND, BoxContent, InputSpec, is_shell_command

SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:.-]*(?=\s|$)")
# The CLIs quit on these.
EXITS = frozenset(("exit", "quit", ":q", ":q!", ":wq", ":wq!"))
ATTACHABLE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|pdf)\b", re.IGNORECASE)
# A plug-in's report of a long prompt is cut short.
COMPARED_LETTERS = 1000


class Prompt:
    def __init__(self, text: str, files: Sequence[str] = ()) -> None:
        self.text = CONTROL.sub("", re.sub(r"\r\n?", "\n", text))
        self.files = [CONTROL.sub("", path) for path in files]

    @property
    def quoted_files(self) -> list[str]:
        """The paths to paste, one at a time. An agent attaches an image only if its path is the whole paste."""
        return [f"{shlex.quote(path)} " for path in self.files]

    @property
    def slash_command(self) -> str | None:
        """The leading `/name`, if any. Only the CLI knows whether it has such a command."""
        return found[0] if (found := SLASH_COMMAND.match(self.text)) else None

    @property
    def is_exit(self) -> bool:
        return self.text.strip() in EXITS and not self.files

    @property
    def looks_like_command(self) -> bool:
        return bool(self.slash_command or SHELL_COMMAND.match(self.text))

    def is_shell_command(self, pid: int | None) -> bool:
        """Whether it is `!` and a program on that process's `PATH`. This blocks on the disk."""
        path = os.defpath
        with suppress(psutil.Error):
            if self.text.startswith("!"):
                path = psutil.Process(pid).environ().get("PATH", path)
        return is_shell_command(self.text, path)

    def is_shown_in(self, box: BoxContent, input: InputSpec) -> bool:
        """Whether the box shows this prompt. A tall text scrolls in its box, so then a part is enough."""
        if not box.text.strip():
            return False
        rest, placeholders = input.placeholder.subn("", box.text)
        shown = letters(rest)
        if placeholders:
            return _is_subsequence(shown, self._letters)
        if box.is_shell and self._letters:  # Gemini suggests a file after it, which only the cursor sets apart.
            return shown.startswith(self._letters) or ("\n" in box.text and shown in self._letters)
        return shown == self._letters or ("\n" in box.text and shown in self._letters)

    def is_reported_as(self, report: str, input: InputSpec) -> bool:
        if letters(self.text)[:COMPARED_LETTERS] in letters(report):
            return True
        # The CLI may have replaced an image's path with the image.
        rest = letters(input.placeholder.sub("", report))
        return bool(ATTACHABLE.search(self.text)) and _is_subsequence(rest[:COMPARED_LETTERS], self._letters)

    @cached_property
    def _letters(self) -> str:
        return letters(self.text + "".join(self.files))


def letters(text: str) -> str:
    """Keep only letters and digits, which survive any wrapping, framing and escaping."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text))


def _is_subsequence(part: str, whole: str) -> bool:
    rest = iter(whole)
    return all(letter in rest for letter in part)
