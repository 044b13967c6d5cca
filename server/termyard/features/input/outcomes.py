"""The outcomes of sending a prompt: how it was delivered, or the error that says why it was not."""

from enum import StrEnum

from termyard.agents.input_box import BoxContent, OtherView
from termyard.model.base import Output
from termyard.model.errors import Conflict
from termyard.status.tracked import truncate

# Every other error code means that the agent did not get the prompt.
UNSURE, MAYBE_TYPED = IN_DOUBT = ("unsure", "maybe_typed")
# `clear` can remove the first two obstacles. Only the user should remove the third.
CLEARABLE, NOT_AT_PROMPT = ("draft", "view_open"), "not_at_prompt"
QUOTED_DRAFT_LENGTH = 200


class Delivery(StrEnum):
    CONFIRMED = "confirmed"
    COMMAND = "command"
    UNCONFIRMED = "unconfirmed"


class Sent(Output):
    delivery: Delivery = Delivery.UNCONFIRMED
    """`confirmed`: the agent's transcript, queue or plug-in shows the text. `command`: a shell or the CLI got it as a
    command. `unconfirmed`: it was typed, but this program can't confirm that it took it."""
    cleared: str | None = None
    """The draft that `clear` removed, as far as the screen showed it."""


def obstacle_error(found: BoxContent | OtherView, label: str) -> Conflict:
    if isinstance(found, OtherView):
        advice = "" if found.close else " Look at its terminal."
        code = "view_open" if found.close else NOT_AT_PROMPT
        return Conflict(f"{label} shows {found.name}.{advice}", code=code)
    if found.is_shell and found.text == "!":
        return Conflict(f"{label} is in shell mode, and would run it as a command.", code="view_open")
    quote = truncate(" ".join(found.text.split()), QUOTED_DRAFT_LENGTH)
    return Conflict(f"{label} has a draft in its box{f', “{quote}”' if quote else ''}.", code="draft")


def not_taken(why: str) -> Conflict:
    return Conflict(why, code="not_taken")


def blocked(label: str, reason: str | None) -> Conflict:
    if reason is None:
        return not_taken(f"{label} handed it back. A hook of yours may have blocked it: look at its terminal.")
    return not_taken(f"A hook of yours blocked it in {label}{f': {reason}' if reason else '.'}")


def unsure(why: str) -> Conflict:
    return Conflict(f"{why} It may or may not have arrived: look at its terminal.", code=UNSURE)
