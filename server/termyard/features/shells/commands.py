"""What is known of one shell's commands, and how marks and the foreground process change that.

Our own marks are trusted most. Other marks count where ours are missing, and inside a command such as ssh. The
foreground process fills in what no mark says.
"""

import signal
from datetime import datetime, timedelta

from termyard.features.shells.foreground import Job, is_interactive_shell
from termyard.features.shells.marks import Coverage, Mark, as_shown
from termyard.store.database import Row

# A program may catch Ctrl+C, tidy up for this long, and exit with any code.
INTERRUPT_TIME = timedelta(seconds=30)
# SIGPIPE is how a program ends when the user quits its pager.
INTERRUPT_CODES = {128 + each for each in (signal.SIGINT, signal.SIGTSTP, signal.SIGSTOP, signal.SIGPIPE)}


class Command(Row):
    text: str | None
    started_at: datetime
    # Its process group, if it was found in the foreground and no mark announced it.
    group: int | None = None
    interrupted_at: datetime | None = None


class Result(Row):
    text: str | None
    started_at: datetime
    ended_at: datetime
    exit_code: int | None
    is_interrupted: bool


class ShellRow(Row):
    has_marks: bool = False
    # When no job last ran, the foreground process was an interactive shell. At launch we assume so.
    is_shell: bool = False
    # What our own hooks mark.
    coverage: Coverage = "none"
    # The newest entry of bash's history at the last prompt. It is empty if there was none.
    entry: str | None = None
    # The user has started another shell, which our hooks know nothing of.
    is_nested: bool = False
    command: Command | None = None
    # A command that other marks than ours have announced. It runs inside `command`, if there is one.
    inner: Command | None = None
    last: Result | None = None

    @property
    def running(self) -> Command | None:
        return self.inner or self.command

    @property
    def is_known(self) -> bool:
        """Whether we can tell what runs. An rc file may have replaced the shell with a program such as tmux."""
        return self.has_marks or self.is_shell or self.running is not None

    @property
    def needs_foreground(self) -> bool:
        """Whether the foreground process can add to what the marks say."""
        if self.command and self.command.group is None:
            return self.command.text is None
        return self._lacks_own_marks or self.coverage == "ends"

    @property
    def may_end_unmarked(self) -> bool:
        """Whether a command runs whose end only the foreground process may show."""
        return self.command.group is not None if self.command else self.inner is not None

    @property
    def _lacks_own_marks(self) -> bool:
        return self.coverage == "none" or self.is_nested

    def mark_prompt(self) -> None:
        """Apply the mark of a prompt, which our own hooks never print."""
        self.has_marks, self.inner = True, None
        self.is_nested |= self.command is not None

    def mark_start(self, mark: Mark, at: datetime) -> None:
        self.has_marks, opens_shell = True, _opens_shell(mark.text)
        command = None if opens_shell else Command(text=mark.text, started_at=at)
        if mark.is_ours:
            self.command, self.inner, self.is_nested = command, None, opens_shell
        elif self._lacks_own_marks:
            self.inner = command

    def mark_end(self, mark: Mark, at: datetime) -> None:
        if not mark.is_ours:
            if self.inner:
                self._end(self.inner, at, mark.exit_code)
                self.inner = None
            return
        # A job of the start-up files, or of another shell, is not what this mark is about.
        command = None if self.may_end_unmarked and self._lacks_own_marks else self.command
        if self.coverage == mark.coverage == "ends" and self.entry not in (None, mark.entry):
            # The history has grown, so a command has run, though it may have been too short to be seen.
            command = command or Command(text=None, started_at=at)
            command.text = mark.text or command.text
        if command:
            self._end(command, at, mark.exit_code)
        self.command = self.inner = None
        self.has_marks, self.is_nested, self.coverage, self.entry = True, False, mark.coverage, mark.entry

    def see_job(self, job: Job, started_at: datetime, now: datetime) -> None:
        name, command = as_shown(job.program), self.command
        if command and command.group not in (None, job.group):
            if self._lacks_own_marks:
                self.see_no_job(now, is_shell=True)
            else:  # The command line goes on until its end is marked.
                command.text, command.group = name, job.group
        if running := self.running:
            running.text = running.text or name
        else:
            self.command = Command(text=name, started_at=started_at, group=job.group)

    def see_no_job(self, at: datetime, *, is_shell: bool) -> None:
        self.is_shell = is_shell
        if self.may_end_unmarked and (self.command or is_shell):
            # If ends are marked, this was no command, but a program that the prompt or a key has run.
            if self._lacks_own_marks and (command := self.command or self.inner):
                self._end(command, at, None)
            self.command = self.inner = None

    def interrupt(self, at: datetime) -> None:
        for command in filter(None, (self.command, self.inner)):
            command.interrupted_at = at

    def _end(self, command: Command, at: datetime, exit_code: int | None) -> None:
        by_key = command.interrupted_at is not None and at - command.interrupted_at < INTERRUPT_TIME
        self.last = Result(
            text=command.text,
            started_at=command.started_at,
            ended_at=at,
            exit_code=exit_code,
            is_interrupted=exit_code != 0 and (by_key or exit_code in INTERRUPT_CODES),
        )


def _opens_shell(text: str | None) -> bool:
    argv = (text or "").removeprefix("exec ").replace('"', "").replace("$SHELL", "sh").split()
    return is_interactive_shell(argv)
