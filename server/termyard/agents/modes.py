"""Describes how a backend reads its CLI's permission mode, and enforces a chosen one."""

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

    args: Arguments  # The mode's arguments.
    # The user's own arguments, and the arguments and files of our hooks.
    other_args: Attachment
    env: Mapping[str, str]
    cwd: Path
    is_resumed: bool
    has_prompt: bool
    # The id of the conversation that is resumed or forked.
    conversation: str | None = None


@dataclass(frozen=True, kw_only=True)
class ModeSpec:
    # Returns None if the screen doesn't show the mode. The model's output must never pass for it.
    read_screen: Callable[[str], ModeInForce | None]
    # Whether the terminal is too narrow to show the mode, so that a change would go unseen.
    is_cut_off: Callable[[str], bool] = lambda _screen: False
    # After one of these keys, the mode is uncertain until it is read again.
    keys: tuple[bytes, ...] = (SHIFT_TAB,)
    # The transcript records each change at once. The screen counts only until the model can write there.
    is_in_transcript: bool = False

    # Returns the launch's flags that permit or forbid more than the CLI shows.
    unseen_flags: Callable[[Arguments, Mapping[str, str]], Arguments] = lambda _args, _env: ()
    # Returns the same for settings that the CLI obeys and doesn't show. It takes the launch's environment and folder,
    # and may read the disk.
    unseen_settings: Callable[[Mapping[str, str], Path], Arguments] = lambda _env, _cwd: ()
    # Corrects a mode reading for those flags.
    adjust_for_flags: Callable[[ModeInForce, Arguments], ModeInForce] = lambda reading, _flags: reading

    # Returns what else a mode needs to override the user's config and the conversation's last mode. It may read the
    # disk, and raises Invalid if that is impossible.
    enforce: Callable[[ModeContext], Attachment] = lambda _: Attachment()
    # Plan mode asks before commands only through `enforce`, so not if it is entered inside the CLI.
    has_lax_plan: bool = False

    # These choices follow the user's config in a new conversation, but the last mode in a resumed one. None is Default.
    # Before a switch to one, a probe launch shows what the config gives.
    config_dependent: frozenset[Mode | None] = frozenset()
    probe_args: Arguments = ()
    # Replaces `read_screen` in a probe launch.
    read_probe: Callable[[str], ModeInForce | None] | None = None

    def interpret(self, reading: ModeInForce, launched: Mode | None, flags: Arguments) -> ModeInForce:
        is_lax = self.has_lax_plan and reading.choice is Mode.PLAN and launched is not Mode.PLAN
        return LAX_PLAN if is_lax else self.adjust_for_flags(reading, flags)
