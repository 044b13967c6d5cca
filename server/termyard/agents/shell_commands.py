"""Telling a `!command` in a prompt from text that only starts with `!`."""

import re
import shutil

SHELL_COMMAND = re.compile(r"! *(?P<program>[\w./~$(][^\s;|&]*)")
# An assignment, a variable, a subshell or a path.
SHELL_SYNTAX = re.compile(r"\w+=|[$(]|~?[\w.-]*/")
SHELL_WORDS = frozenset(
    (".", "alias", "cd", "command", "eval", "export", "for", "if", "set", "source", "type", "while")
)


def is_shell_command(text: str, path: str) -> bool:
    """`!make test` is one, and `!important` is a word. It blocks on the disk."""
    if not (found := SHELL_COMMAND.match(text)):
        return False
    program = found["program"]
    return program in SHELL_WORDS or bool(SHELL_SYNTAX.match(program) or shutil.which(program, path=path))
