"""Parses a CLI's `--help` for its flags, values and commands."""

import re
from collections.abc import Sequence

from termyard.agents.arguments import split_flags

FLAG = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")
# This matches an option's own line, but not a wrapped description that begins with a flag.
OPTION_LINE = re.compile(r"^\s{0,8}(--?[a-zA-Z][\w-]*(?:[, /]+--?[a-zA-Z][\w-]*)*)")
COMMAND_LINE = re.compile(r"^\s{1,4}([a-z][^\n]*?)(?:\s{2}|$)", re.MULTILINE)
ALIASES = re.compile(r"\[alias(?:es)?: ([^\]]+)\]")
PLACEHOLDER = re.compile(r"<[^>]*>|\[[^\]]*\]")
LISTS_VALUES = re.compile(r"choices|possible values|\w\s?\|\s?\w|\w, [\w-]+, \w", re.IGNORECASE)


class Help:
    def __init__(self, text: str, version: str | None = None) -> None:
        self.version = version
        self.flags = set(FLAG.findall(text))
        names = [*(PLACEHOLDER.sub("", line) for line in COMMAND_LINE.findall(text)), *ALIASES.findall(text)]
        self.commands = set(re.findall(r"[\w-]+", " ".join(names)))
        self._spellings: dict[str, list[str]] = {}
        self._entries: dict[str, list[str]] = {}
        entry: list[str] = []
        for line in text.splitlines():
            if option := OPTION_LINE.match(line):
                entry, spellings = [], FLAG.findall(option[1])
                for flag in spellings:
                    self._spellings.setdefault(flag, spellings)
                    self._entries.setdefault(flag, entry)
            elif line[:1].strip():  # A heading.
                entry = []
            entry.append(line)

    @property
    def is_readable(self) -> bool:
        return bool(self.flags)

    def spellings(self, flag: str) -> list[str]:
        return self._spellings.get(flag, [flag])

    def confirms(self, args: Sequence[str]) -> bool:
        """Whether the help has each flag and command in `args`, and each value if it lists values."""
        flag = None
        for word in split_flags(args):
            if FLAG.fullmatch(word):
                is_known, flag = word in self.flags, word
            elif word == "--" or "{}" in word:
                is_known, flag = True, None
            else:
                is_known, flag = self._takes(flag, word) if flag else word in self.commands, None
            if not is_known:
                return False
        return True

    def _takes(self, flag: str, value: str) -> bool:
        entry = " ".join(" ".join(self._entries.get(flag, ())).split())
        description = OPTION_LINE.sub("", entry)
        return not LISTS_VALUES.search(description) or value in re.findall(r"[\w-]+", description)
