"""A dialog read from a terminal's screen, and ways to match it with a request."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from termyard.model.status import RequestKind

# Wrapping and frames add these characters.
LAYOUT = re.compile(r"[\s\u2500-\u259f]")
# A dialog may truncate a long command, so only this much is compared.
COMPARED_LENGTH = 200
EXCERPTS, EXCERPT_LENGTH = 4, 24
# A longer reason would push its own dialog off the screen.
MAX_TYPED_REASON = 500


@dataclass(frozen=True, kw_only=True)
class Dialog:
    kind: RequestKind = RequestKind.PERMISSION
    summary: str
    # The lines that show its command or file. They must not change as the user moves among the options.
    subject: str = ""
    # The keys that allow once and deny. None if only the user may answer, as at a trust dialog.
    allow: str | None = None
    deny: str | None = None
    # A start-up dialog, which may be visible only on the screen.
    is_startup: bool = False
    # The subject is truncated, so the screen alone is not enough to answer.
    is_partial: bool = False
    # The subject is exactly the command or file.
    is_bare: bool = False
    # It only names its file or tool, so the screen alone is not enough to answer.
    lacks_details: bool = False
    # The tool's name, if the call must be matched by that and `excerpts` instead of the subject.
    tool: str = ""
    # Pieces of the diff or command, which tell similar calls apart.
    excerpts: tuple[str, ...] = ()
    # Its remarks about the risk.
    notes: tuple[str, ...] = ()
    # The key that allows similar calls until the CLI exits, without saving a rule, and what it covers.
    allow_for_session: str | None = None
    session_scope: str | None = None
    # How long a reason for a denial its field can show, if it has one. A longer one is sent as a prompt.
    reason_room: int = 0

    @property
    def identity(self) -> str:
        return strip_layout("".join((self.subject or self.summary, *self.excerpts)))

    def matches_exactly(self, text: str) -> bool:
        """Whether `text` is the whole subject. `contains_lines` also finds it among other lines."""
        wanted, shown = strip_layout(text), strip_layout(self.subject or self.summary)
        return wanted.startswith(shown) and wanted != shown if self.is_partial else wanted == shown

    def contains_lines(self, text: str) -> bool:
        """Whether the subject contains `text` as whole lines, so that `rm a` is not found in `rm ab`."""
        wanted, lines = strip_layout(text), [strip_layout(line) for line in self.subject.splitlines()]
        if len(wanted) > COMPARED_LENGTH:
            return wanted[:COMPARED_LENGTH] in "".join(lines)
        return bool(wanted) and any(wanted in itertools.accumulate(lines[first:]) for first in range(len(lines)))


def strip_layout(text: str) -> str:
    return LAYOUT.sub("", text)


def is_same_wording(shown: str, text: str) -> bool:
    """Compare without punctuation, which a CLI may drop when it renders Markdown."""
    return (re.sub(r"[\W_]", "", shown) or strip_layout(shown)) == (re.sub(r"[\W_]", "", text) or strip_layout(text))


def excerpts_of(lines: Iterable[str]) -> tuple[str, ...]:
    """Return the starts of the first lines, which wrapping doesn't change."""
    return tuple(itertools.islice(filter(None, (strip_layout(line)[:EXCERPT_LENGTH] for line in lines)), EXCERPTS))
