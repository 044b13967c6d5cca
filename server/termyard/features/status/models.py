"""Follows a change of model inside a CLI, so that it is shown, and a restart or a fork keeps it."""

from collections.abc import Mapping
from datetime import datetime

from termyard.agents.status_sources import ModelReading
from termyard.model.choices import is_name
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import Annotations, SessionRecord
from termyard.status.tracked import NEVER
from termyard.store.database import Row


class ModelRow(Row):
    # The latest reading of the model and of each trait, by the name of its field in `ModelChoices`.
    values: dict[str, str | None] = {}
    read_at: datetime = NEVER


class ModelTracker(ProcessState[ModelRow]):
    row_type = ModelRow

    def annotations(self, row: ModelRow) -> Annotations:
        return {"model_in_force": row.values.get("model")}

    def apply(self, record: SessionRecord, reading: ModelReading, at: datetime) -> None:
        """Apply a reading unless it is stale. Only a change becomes a choice, so that Default stays Default."""
        values = _names_only({**reading.traits, **({"model": reading.model} if reading.model else {})})
        with self.edit(record) as row:
            is_known = values.items() <= row.values.items() and not reading.chosen
            if is_known or at < max(record.tracked.started_at, row.read_at):
                return
            changed = {name: value for name, value in values.items() if _has_changed(record, row, name, value)}
            choices = (changed if reading.is_selection else {}) | _names_only(reading.chosen)
            record.choices = record.choices.model_copy(update=choices)
            row.values, row.read_at = row.values | values, at


def _has_changed(record: SessionRecord, row: ModelRow, name: str, value: str | None) -> bool:
    if name in row.values:
        return row.values[name] != value
    # The user may have switched before the first reading. An alias, such as `sonnet`, is part of its model's id.
    chosen = getattr(record.choices, name)
    return bool(chosen and value) and (chosen not in str(value) if name == "model" else chosen != value)


def _names_only(values: Mapping[str, str | None]) -> dict[str, str | None]:
    """Drop any value that could not be passed to the CLI again."""
    return {name: value for name, value in values.items() if value is None or (type(value) is str and is_name(value))}
