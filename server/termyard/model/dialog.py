"""A dialog as it stands on a terminal's screen."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from termyard.model.status import RequestKind

# What wrapping and frames add to a text.
LAYOUT = re.compile(r"[\s\u2500-\u259f]")
# A dialog may cut a long command short, so only this much of it is looked for.
COMPARED_LENGTH = 200
EXCERPTS, EXCERPT_LENGTH = 4, 24


@dataclass(frozen=True, kw_only=True)
class Dialog:
    kind: RequestKind = RequestKind.PERMISSION
    summary: str
    # The lines that show its command or file. They must not change as the user moves among the options.
    subject: str = ""
    # The keys that allow it once, and that deny it. None for one that is left to the user, such as a trust dialog.
    allow: str | None = None
    deny: str | None = None
    # It is a start-up dialog, of which the CLI may give no other sign.
    is_startup: bool = False
    # The subject is cut short, so the screen alone is not enough to answer by.
    is_partial: bool = False
    # The subject is its command or file and nothing else.
    is_bare: bool = False
    # It only names its file or tool, so the screen alone is not enough to answer by.
    lacks_details: bool = False
    # The tool's name, where that and the excerpts recognise its call, because the subject can't.
    tool: str = ""
    # Pieces of its call's diff or command, which tell two calls of one tool or for one file apart.
    excerpts: tuple[str, ...] = ()
    # What it says about the risk, beside its subject.
    notes: tuple[str, ...] = ()
    # The key that allows the like until the CLI exits and saves nothing, and what that covers.
    allow_for_session: str | None = None
    session_scope: str | None = None
    # It has a field for the reason of a denial.
    takes_reason: bool = False

    @property
    def identity(self) -> str:
        return strip_layout("".join((self.subject or self.summary, *self.excerpts)))

    def matches_exactly(self, text: str) -> bool:
        """Stricter than `shows`, which also finds one command among the lines of another."""
        wanted, shown = strip_layout(text), strip_layout(self.subject or self.summary)
        return wanted.startswith(shown) and wanted != shown if self.is_partial else wanted == shown

    def shows(self, text: str) -> bool:
        """In whole lines of its subject, so that `rm a` is not found in `rm ab`."""
        wanted, lines = strip_layout(text), [strip_layout(line) for line in self.subject.splitlines()]
        if len(wanted) > COMPARED_LENGTH:
            return wanted[:COMPARED_LENGTH] in "".join(lines)
        return bool(wanted) and any(wanted in itertools.accumulate(lines[first:]) for first in range(len(lines)))


def strip_layout(text: str) -> str:
    return LAYOUT.sub("", text)


def is_same_wording(shown: str, text: str) -> bool:
    """A CLI may draw a question as Markdown, and so drop its punctuation."""
    return (re.sub(r"[\W_]", "", shown) or strip_layout(shown)) == (re.sub(r"[\W_]", "", text) or strip_layout(text))


def excerpts_of(lines: Iterable[str]) -> tuple[str, ...]:
    """The starts of the first lines, which stay the same however they wrap."""
    return tuple(itertools.islice(filter(None, (strip_layout(line)[:EXCERPT_LENGTH] for line in lines)), EXCERPTS))
