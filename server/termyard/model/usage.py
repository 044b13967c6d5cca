"""A conversation's token counts."""

from typing import Self

from pydantic import NonNegativeInt, PositiveInt

from termyard.model.base import Output


class Usage(Output):
    """Token counts. Null means unknown."""

    input_tokens: NonNegativeInt | None = None
    """The total for the conversation, including cached tokens."""
    output_tokens: NonNegativeInt | None = None
    context_tokens: NonNegativeInt | None = None
    """The tokens now in the context window."""
    context_window: PositiveInt | None = None

    def updated(self, update: Self) -> Self:
        return self.replace(**update.model_dump(exclude_none=True))
