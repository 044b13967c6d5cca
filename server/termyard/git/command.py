"""Runs the user's own `git` without disturbing an agent that works in the same checkout."""

import asyncio
import copy
import os
import shutil
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from termyard.launch.capture import MAX_OUTPUT_BYTES, EndReason, capture
from termyard.launch.environment import Environment, LoginShell
from termyard.launch.folders import printable
from termyard.model.errors import Conflict, Unavailable

MAX_AT_ONCE = 6
READ_SECONDS, WRITE_SECONDS = 20, 600
MAX_STDERR_LENGTH = 600

SETTINGS = (
    # Otherwise `git diff` locks the index to refresh it. As a result, `--raw` and `--name-status` also list files that
    # were only touched, which `--numstat` and patches leave out.
    "diff.autoRefreshIndex=false",
    "core.fsmonitor=false",  # A repository can name any program there.
    *("color.ui=false", "color.diff=false", "color.status=false", "color.branch=false", "column.ui=never"),
    *("diff.noprefix=false", "diff.mnemonicPrefix=false", "diff.srcPrefix=a/", "diff.dstPrefix=b/"),
    *("diff.relative=false", "diff.suppressBlankEmpty=false", "diff.submodule=short"),
    *("core.quotePath=false", "log.showSignature=false", "status.relativePaths=false"),
)
# No setting turns external diff programs off, so these commands need flags.
NO_EXTERNAL_DIFF = dict.fromkeys(("diff", "log", "show"), ("--no-ext-diff", "--no-textconv"))
VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}
# A partial clone downloads whatever a command finds missing. Older versions of git know only the second variable.
NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# These would point every call at one repository, or change what git prints.
DROPPED_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"),
    "GIT_OBJECT_DIRECTORY",
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
}


@dataclass(frozen=True)
class GitResult:
    stdout: bytes
    # It is None if git was killed for printing too much.
    exit_code: int | None
    is_truncated: bool
    stderr: str

    @property
    def text(self) -> str:
        """The output without its last newline. Pass a path from it through `printable` before sending it on."""
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The fields of `-z` output, without a last one that was cut short."""
        return os.fsdecode(self.stdout).split("\0")[:-1]


class Git:
    def __init__(self, shell: LoginShell) -> None:
        self._shell = shell
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        self._settings: tuple[str, ...] = SETTINGS
        self._variables: Environment = VARIABLES

    def using(self, *settings: str, **variables: str) -> Self:
        """Return a `Git` that adds these settings and environment variables, and shares this one's limit."""
        other = copy.copy(self)
        other._settings, other._variables = (*self._settings, *settings), self._variables | variables
        return other

    async def run(
        self,
        folder: Path,
        *args: str,
        max_bytes: int = MAX_OUTPUT_BYTES,
        seconds: float = READ_SECONDS,
        accept: Container[int] | None = (0,),
        may_fetch: bool = False,
    ) -> GitResult:
        """Run git. An exit code that is not in `accept` raises `git_failed`, unless `accept` is None."""
        env = _environment((await self._shell.login()).env) | self._variables | ({} if may_fetch else NO_FETCH)
        settings = (part for setting in self._settings for part in ("-c", setting))
        command = ("--no-pager", *settings, "-C", str(folder), args[0], *NO_EXTERNAL_DIFF.get(args[0], ()), *args[1:])
        async with self._slots:
            if not (program := await asyncio.to_thread(shutil.which, "git", path=env["PATH"])):
                raise Unavailable("`git` is not on your PATH. Install it, and try again.", code="git_missing")
            try:
                run = await capture((program, *command), env, seconds=seconds, max_bytes=max_bytes)
            except OSError as error:
                raise Unavailable(f"{program} can't be run: {error.strerror}.", code="git_missing") from None
        if run.end_reason is EndReason.TIMED_OUT:
            message = f"`git {args[0]}` did not finish within {seconds:g} s in {printable(str(folder))}."
            raise Unavailable(message, code="git_timeout")
        is_truncated = run.end_reason is EndReason.OVERFLOWED
        stderr = run.stderr.decode(errors="replace").strip()[-MAX_STDERR_LENGTH:].removeprefix("fatal: ")
        if not (is_truncated or accept is None or run.exit_code in accept):
            raise Conflict(f"`git {args[0]}` failed: {stderr or f'exit code {run.exit_code}'}", code="git_failed")
        return GitResult(bytes(run.stdout[:max_bytes]), None if is_truncated else run.exit_code, is_truncated, stderr)


def _environment(login: Environment) -> Environment:
    path = os.pathsep.join(folder for folder in login["PATH"].split(os.pathsep) if Path(folder).is_absolute())
    return {name: value for name, value in login.items() if name not in DROPPED_VARIABLES} | {"PATH": path}
