"""How a backend reads the permission mode that its CLI is in, and makes a chosen one hold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from termyard.agents.arguments import Arguments, Attachment
from termyard.model.choices import Mode, ModeInForce

SHIFT_TAB = b"\x1b[Z"
LAX_PLAN = ModeInForce(mode=Mode.PLAN, name="Plan, may run commands")


@dataclass(frozen=True, kw_only=True)
class ModeContext:
    """A launch for which a mode has been chosen."""

    args: Arguments  # Those of that mode.
    # The user's own arguments, and the arguments and files of our hooks.
    beside: Attachment
    env: Mapping[str, str]
    cwd: Path
    is_resumed: bool
    has_prompt: bool


@dataclass(frozen=True, kw_only=True)
class ModeSpec:
    # None if the screen doesn't show it now. What the model writes must never pass for it.
    read_screen: Callable[[str], ModeInForce | None]
    # The terminal is too narrow to show it, so any change would go unseen.
    is_cut_off: Callable[[str], bool] = lambda _screen: False
    # Keys that may change it. After one of them, it is in doubt until it has been read again.
    keys: tuple[bytes, ...] = (SHIFT_TAB,)
    # The CLI writes each change to its transcript at once. Its screen counts only until the model may write there.
    is_in_transcript: bool = False

    # From a launch's arguments and environment: its flags that permit or forbid more than the CLI shows.
    unseen_flags: Callable[[Arguments, Mapping[str, str]], Arguments] = lambda _args, _env: ()
    # What a reading comes to, given those.
    qualify: Callable[[ModeInForce, Arguments], ModeInForce] = lambda reading, _flags: reading

    # What a mode needs beside its arguments, to beat the user's config and the conversation's last mode.
    # It may read the disk, and raises Invalid if nothing can.
    enforce: Callable[[ModeContext], Attachment] = lambda _: Attachment()
    # Its plan mode asks before a command only through `enforce`, and so not if it is entered inside the CLI.
    has_lax_plan: bool = False

    # The choices that leave something to the user's config in a new conversation, but to the conversation's last mode
    # in a resumed one. None is Default. Before a switch to one, a trial launch shows what the config gives.
    config_dependent: frozenset[Mode | None] = frozenset()
    trial_args: Arguments = ()
    # In place of `read_screen`, for what those make it show.
    read_trial: Callable[[str], ModeInForce | None] | None = None

    def interpret(self, reading: ModeInForce, launched: Mode | None, flags: Arguments) -> ModeInForce:
        is_lax = self.has_lax_plan and reading.choice is Mode.PLAN and launched is not Mode.PLAN
        return LAX_PLAN if is_lax else self.qualify(reading, flags)
