"""What is known of a session's permission mode. It is pure."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel

from termyard.model.choices import Mode, ModeInForce
from termyard.status.tracked import NEVER


class KnownMode(BaseModel):
    """It is of the last process, and outlasts that, so that the next can start as that one ended."""

    launched: ModeInForce = ModeInForce()
    # See `Modes.unseen_flags`.
    unseen_flags: tuple[str, ...] = ()
    read: ModeInForce | None = None
    read_at: datetime = NEVER
    # It has been typed in or given a prompt. Until then, what a CLI shows may be a stage of its start.
    is_used: bool = False
    # The user may have changed it since.
    is_in_doubt: bool = False

    @property
    def shown(self) -> ModeInForce:
        return self.read or self.launched

    @property
    def for_children(self) -> Mode | None:
        """The loosest that is sure to permit no more. None if nothing is known."""
        mode = self.shown.mode
        return None if self.is_in_doubt and mode is not Mode.PLAN else mode

    def to_keep(self, offered: Collection[Mode]) -> ModeInForce:
        """For a restart or a fork. In doubt, it is one that asks first."""
        known = self.shown if self.is_used else self.launched
        if not self.is_in_doubt:
            return known
        if known.mode is not Mode.PLAN and Mode.MANUAL in offered:
            return ModeInForce(mode=Mode.MANUAL)
        return ModeInForce(mode=Mode.PLAN) if known.mode and Mode.PLAN in offered else ModeInForce(args=())
