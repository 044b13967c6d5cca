"""Base classes of the API's input and output models."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class Input(BaseModel):
    """What a client sends. An unknown key is refused, so that a typo is never ignored."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class IdRequest(Input):
    id: str


class Output(BaseModel):
    """What the server sends. Every field is always there, and the schema says so."""

    model_config = ConfigDict(
        frozen=True, json_schema_serialization_defaults_required=True, use_attribute_docstrings=True
    )

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)
