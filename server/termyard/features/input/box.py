"""Types a prompt into a CLI's input box. Each key is pressed only once the screen shows what it will do."""

import asyncio
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from termyard.agents.input_box import BACKSPACE, ENTER, BoxContent, InputSpec, OtherView, ScreenRows
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.features.input.idempotency import Submission
from termyard.features.input.keyboard import FRAME_SECONDS, PASTE_GAP_SECONDS, Keyboard, as_paste, polling
from termyard.features.input.outcomes import not_taken, obstacle_error, unsure
from termyard.features.input.prompt import Prompt, letters
from termyard.features.status.agent_events import SourceStates
from termyard.model.errors import Conflict, Problem
from termyard.status.reducer import ACTIVE_STATES

EMPTY = BoxContent()
# How long a CLI on a busy machine may take to show a paste, and to act on a key.
PASTE_SECONDS, KEY_SECONDS = 10, 3
# How long to wait for the list of commands, which is drawn with the name or a frame later.
LIST_SECONDS = 1
# Ctrl+K, Ctrl+U, Backspace and Delete erase a row. Ctrl+C and Esc would also interrupt a turn, or quit.
ERASE_ROW = f"\x0b\x15{BACKSPACE}\x1b[3~"
MAX_CLEARING_STEPS, MAX_ROWS_AT_ONCE = 12, 200
QUEUED_LETTERS = 12
# A CLI reads its keys in order. So once it shows this character, it has handled all earlier keys.
PROBE = "."

Reading = BoxContent | OtherView


class InputBox:
    def __init__(self, keyboard: Keyboard, input: InputSpec, sources: SourceStates) -> None:
        self._sources = sources
        self._keyboard = keyboard
        self._input = input
        self._label = keyboard.backend.label
        self._screen = ScreenRows(())
        self._queue_before = ""
        # What we have pasted and the CLI has not yet taken.
        self.pasted: Prompt | None = None
        # The time of the terminal's last input, when `erase_pasted` found the box empty.
        self._typed_at_when_empty: float | None = None
        # The time of the terminal's last input, when the submitted text left the box.
        self._typed_at_when_taken: float | None = None
        # The user's draft that `clear` has begun to erase.
        self.cleared: str | None = None

    async def read(self) -> Reading:
        raw = await self._keyboard.screen()
        self._keyboard.require_no_dialog(raw)
        self._screen = ScreenRows.of(raw)
        # A CLI turns bracketed paste off as it hands the terminal over or is suspended.
        if not (raw.bracketed_paste and raw.text.strip()):
            return OtherView("no prompt", close=None)
        found = self._input.read(self._screen)
        is_subagent = isinstance(found, BoxContent) and self._shows_subagent()
        return OtherView("a subagent's conversation", close=None) if is_subagent else found

    async def wait_until_shown(self, seconds: float) -> None:
        await self._until(lambda found: isinstance(found, BoxContent), seconds)

    async def wait_until_empty(self, seconds: float) -> None:
        if (found := await self._until(lambda found: found == EMPTY, seconds)) != EMPTY:
            raise obstacle_error(found, self._label)

    async def clear(self, *, is_own_text: bool = False) -> None:
        """Close views, leave shell mode and erase the draft."""
        found = await self._read_after_pause()
        for step in range(MAX_CLEARING_STEPS):
            if found == EMPTY:
                return
            if isinstance(found, OtherView):
                keys = None if is_own_text else found.close
            elif found.is_shell and found.text == "!":
                keys = self._input.leave_shell_key
            else:
                self.cleared = self.cleared or (None if is_own_text else found.text)
                keys = ERASE_ROW * min((found.text.count("\n") + 1) << step, MAX_ROWS_AT_ONCE)
            if not keys:
                raise obstacle_error(found, self._label)
            before, rows = found, self._screen.rows
            await self._press(keys)
            found = await self._until(partial(operator.ne, before), KEY_SECONDS)
            # If the CLI has yet to act on one Esc, a second would interrupt its turn.
            is_last_esc = step > 1 or self._is_in_turn
            if self._screen.rows == rows or (found == before and isinstance(found, OtherView) and is_last_esc):
                break
            found = await self._read_after_pause()
        if found != EMPTY:
            raise Conflict(f"{self._label} did not go back to an empty prompt. Use its terminal.", code="not_at_prompt")

    async def send(self, prompt: Prompt, submission: Submission, *, is_shell: bool, may_be_command: bool) -> bool:
        """Submit a prompt, and return whether it was a command. Text gets two tries, as a busy CLI can miss Enter."""
        try:
            for may_retry in (True, False):
                is_command = await self._fill(prompt, is_shell=is_shell, may_be_command=may_be_command)
                if await self._submit(submission, is_command=is_command):
                    break
                if is_command or not may_retry:
                    raise not_taken(f"{self._label} did not accept it{' as a command' if is_command else ''} just now.")
                await self.erase_pasted()
        except Problem:
            if not submission.has_begun:
                with suppress(Problem):
                    await self.erase_pasted()
            raise
        if is_shell:
            await self._leave_shell_mode()
        return is_command

    async def has_queued(self, prompt: Prompt) -> bool:
        if not self._input.queue_heading or self._keyboard.is_gone:
            return False
        self._screen = ScreenRows.of(await self._keyboard.screen())
        queue, start = self._queue(), letters(prompt.text)[:QUEUED_LETTERS]
        is_listed = start in letters(queue) or bool(re.search(r"\d+ more", queue))
        return bool(queue) and queue != self._queue_before and is_listed

    async def erase_pasted(self) -> None:
        """Erase what we have pasted. Put back any text that the user has typed into the box with it."""
        if not (pasted := self.pasted) or self._keyboard.is_gone:
            return
        if self._typed_at_when_empty not in (None, self._keyboard.typed_at):
            self.pasted = None  # What the box holds now may be the user's, even if it looks the same.
            return
        if (found := await self.read()) == EMPTY:
            self._typed_at_when_empty = self._keyboard.typed_at
        if not isinstance(found, BoxContent) or found == EMPTY:
            return
        is_own = pasted.is_shown_in(found, self._input) or (found.is_shell and found.text == "!")
        others = "" if is_own else " ".join(found.text.split()).replace(" ".join(pasted.text.split()), "", 1)
        if not is_own and letters(others) == letters(found.text):
            self.pasted = None  # The user has edited it, so it is now their draft.
            return
        await self.clear(is_own_text=True)
        self.pasted = None
        if others.strip():
            await self._press(as_paste(others.strip()))

    async def is_restored(self, prompt: Prompt) -> bool:
        """Whether the CLI has put the prompt back by itself. Any key since could be an Esc, which also does that."""
        with suppress(Conflict):
            if self._input.restores_blocked_prompt and isinstance(found := await self.read(), BoxContent):
                return self._typed_at_when_taken == self._keyboard.typed_at and prompt.is_shown_in(found, self._input)
        return False

    async def erase_if_restored(self, prompt: Prompt) -> None:
        self.pasted = prompt
        if self._input.restores_blocked_prompt and self._shows_pasted(
            await self._until(self._shows_pasted, FRAME_SECONDS)
        ):
            await self.erase_pasted()
        self.pasted = None

    async def erase_unseen_paste(self) -> None:
        """Find out whether an unseen paste arrived: type a probe, wait for it to show, then erase both."""
        if self.pasted and not self._keyboard.is_gone and await self.read() == EMPTY:
            await self._press(as_paste(PROBE))
            if not _ends_in_probe(await self._until(_ends_in_probe, PASTE_SECONDS - KEY_SECONDS)):
                # A CLI that is stuck will read all this later, and these keys right after it.
                await self._press(ERASE_ROW * min(self.pasted.text.count("\n") + 2, MAX_ROWS_AT_ONCE))
                raise not_taken(f"{self._label} is not responding.")
            await self._press(BACKSPACE)
            await self._until(lambda found: not _ends_in_probe(found), KEY_SECONDS)
            await self.erase_pasted()
            self.pasted = None

    async def _fill(self, prompt: Prompt, *, is_shell: bool, may_be_command: bool) -> bool:
        """Put the prompt into the box. Return whether it is a command."""
        await self.wait_until_empty(PASTE_GAP_SECONDS)
        text, is_command = prompt.text.rstrip().lstrip("\n"), is_shell or prompt.is_exit
        if may_be_command and (name := prompt.slash_command):
            earlier_rows = self._screen.rows
            typed = "" if self._input.lists_on_paste else name[-1]
            await self._paste(name.removesuffix(typed), Prompt(name), then=typed)
            if is_command := await self._is_listed(name, earlier_rows):
                # A space would bring up a list of its subcommands, of which Enter picks one.
                if rest := text.removeprefix(name):
                    await self._paste(f"{rest} ", Prompt(text))
                await self._attach(prompt)
                return True
            await self.erase_pasted()
        if is_shell and self._input.enter_shell_key:
            self.pasted = Prompt("!")
            await self._press_until(self._input.enter_shell_key, lambda found: found == BoxContent("!", is_shell=True))
            text = text[1:]
        elif not is_command and text.lstrip().startswith(tuple(self._input.command_marks)):
            text = f"{self._input.guard(text)}{text}"
        if text:
            # The space closes a list of completions, and keeps a last backslash from escaping the Enter.
            box = await self._paste(f"{text} ", Prompt(prompt.text))
            if box.is_shell != is_shell:
                raise not_taken(f"{self._label} took it for {'text' if is_shell else 'a shell command'}.")
        await self._attach(prompt)
        return is_command

    async def _submit(self, submission: Submission, *, is_command: bool) -> bool:
        """Press the submit key. Return True once the text has left the box, or False if the CLI won't take it."""
        usual_key = await asyncio.to_thread(self._find_submit_key)
        await asyncio.sleep(self._keyboard.backend.submit_seconds)
        pressed: list[str] = []
        box = await self._require_pasted()
        while (key := self._queue_key(box) or usual_key) not in pressed or (self._asks_again() and len(pressed) == 1):
            self._queue_before = self._queue()
            async with submission.writing():
                if not pressed:  # A dialog may have opened while the entry was written to a slow disk.
                    await self._require_pasted()
                await self._press(key)
            pressed.append(key)
            if await self._has_left_box(box, is_command=is_command, may_ask=len(pressed) == 1):
                return True
        if is_ignored := await self._has_ignored_submit(box):
            await submission.withdraw()
        return not is_ignored

    async def _leave_shell_mode(self) -> None:
        """Leave shell mode. Gemini briefly keeps its suggestions after a command, and then takes the key as text."""
        with suppress(Conflict):
            found = await self._until(lambda found: found == EMPTY or _is_shell(found), FRAME_SECONDS)
            if _is_shell(found):
                await self.clear(is_own_text=True)

    async def _paste(self, text: str, whole: Prompt, then: str = "") -> BoxContent:
        for may_retry in (True, False):
            self.pasted, length = whole, self._input.max_paste_length or len(text)
            for start in range(0, len(text), length):
                await asyncio.sleep(PASTE_GAP_SECONDS if start else 0)
                before = await self.read()
                await self._press(self._as_pastes(text[start : start + length]) + then)
                found = await self._until(partial(operator.ne, before), KEY_SECONDS)
            if found != EMPTY or not may_retry:
                break
            await self.erase_unseen_paste()  # Copilot drops a paste that comes as one of its dialogs closes.
        found = await self._until(self._shows_pasted, PASTE_SECONDS)
        if isinstance(found, BoxContent) and self._shows_pasted(found):
            return found
        raise not_taken(f"{self._label} did not show the text in its box.")

    async def _attach(self, prompt: Prompt) -> None:
        for count, path in enumerate(prompt.quoted_files, 1):
            await asyncio.sleep(PASTE_GAP_SECONDS)
            before, self.pasted = await self.read(), Prompt(prompt.text, prompt.files[:count])
            await self._press_until(as_paste(path), partial(operator.ne, before))
            await self._require_pasted()
        if prompt.files:
            await asyncio.sleep(PASTE_GAP_SECONDS)

    async def _is_listed(self, name: str, earlier_rows: tuple[str, ...]) -> bool:
        """Whether the CLI lists this slash command. An alias appears in brackets after the command's own name."""
        entry = re.compile(rf"\W*/?(?:{re.escape(name[1:])}(?:\s|$)|[\w:-]+ \([^)]*\b{re.escape(name[1:])}\b)")
        async for _ in polling(LIST_SECONDS):
            await self.read()
            # One matching row is the box itself, which can look just like the echo of an earlier use.
            own = self._screen.cursor and self._screen.cursor.row
            rows = (row for number, row in enumerate(self._screen.rows) if number == own or row not in earlier_rows)
            if sum(bool(entry.match(row)) for row in rows) > 1:
                return True
        return False

    async def _read_after_pause(self) -> Reading:
        """Read the box after a pause. It can vanish briefly in a redraw, and an Esc would then interrupt the turn."""
        await asyncio.sleep(PASTE_GAP_SECONDS)
        return await self._until(lambda found: isinstance(found, BoxContent), PASTE_GAP_SECONDS)

    async def _require_pasted(self) -> BoxContent:
        found = await self._until(self._shows_pasted, KEY_SECONDS)
        if isinstance(found, BoxContent) and self._shows_pasted(found):
            return found
        raise not_taken(f"The box of {self._label} changed while the text was in it.")

    def _as_pastes(self, text: str) -> str:
        unfolded = self._input.max_inline_paste
        return "".join(map(as_paste, filter(None, unfolded.findall(text)) if unfolded and self._is_in_turn else [text]))

    async def _has_left_box(self, box: BoxContent, *, is_command: bool, may_ask: bool) -> bool:
        def has_left_box(found: Reading) -> bool:
            return (is_command or isinstance(found, BoxContent)) and found != box and not self._shows_pasted(found)

        try:
            found = await self._until(
                lambda found: has_left_box(found) or (may_ask and self._asks_again()), KEY_SECONDS
            )
        except Conflict:  # It has opened a dialog, or has exited.
            if is_command:
                self.pasted = None
            return True
        if has_left_box(found):
            self.pasted = None
        if found == EMPTY:
            self._typed_at_when_taken = self._keyboard.typed_at
        return has_left_box(found) or isinstance(found, OtherView)  # A view covers the box, so press no second key.

    async def _has_ignored_submit(self, box: BoxContent) -> bool:
        """Whether the CLI has certainly ignored the submit key, because it shows a later key beside the text."""
        await self._press(as_paste(PROBE))
        found = await self._until(lambda found: _ends_in_probe(found) and found != box, PASTE_SECONDS)
        if found == BoxContent(PROBE):
            self.pasted = Prompt(PROBE)
            await self.erase_pasted()
            return False
        if found == box or not self._shows_pasted(found):
            await self._press(BACKSPACE)
            raise unsure(f"{self._label} is not responding.")
        return True

    async def _press(self, keys: str) -> None:
        self._typed_at_when_empty = None  # These keys are not the user's.
        await self._keyboard.press(keys)

    async def _press_until(self, keys: str, is_done: Callable[[Reading], bool]) -> None:
        await self._press(keys)
        if not is_done(await self._until(is_done, PASTE_SECONDS)):
            raise not_taken(f"{self._label} did not respond.")

    async def _until(self, is_done: Callable[[Reading], bool], seconds: float) -> Reading:
        """Poll the box until `is_done` or the timeout. Return the last reading."""
        async for _ in polling(seconds):
            if is_done(found := await self.read()):
                break
        return found

    def _shows_pasted(self, found: Reading) -> bool:
        return isinstance(found, BoxContent) and self.pasted is not None and self.pasted.is_shown_in(found, self._input)

    @property
    def _is_in_turn(self) -> bool:
        return self._keyboard.record.status.state in ACTIVE_STATES

    def _queue_key(self, box: BoxContent) -> str | None:
        files = len(self.pasted.files) if self.pasted else 0  # An image has a placeholder too.
        is_folded = self._input.max_inline_paste and len(self._input.placeholder.findall(box.text)) > files
        return self._input.queue_key if self._is_in_turn and not is_folded else None

    def _asks_again(self) -> bool:
        return bool(self._input.resubmit_notice and self._input.resubmit_notice.search("\n".join(self._screen.rows)))

    def _find_submit_key(self) -> str:
        """Return the user's submit key. Like the CLI, ignore a bindings file that is missing or broken."""
        key: str | None = ENTER
        with suppress(OSError, *PARSE_ERRORS):
            if folder := self._keyboard.record.cli_folder:
                key = self._input.find_submit_key(Path(folder))
        if key is None:
            raise not_taken(f"The key bindings of {self._label} leave no key to submit with that a terminal can send.")
        return key

    def _queue(self) -> str:
        rows, heading = self._screen.rows, self._input.queue_heading
        first = next((number for number, row in enumerate(rows) if heading and heading.match(row)), len(rows))
        return "\n".join(takewhile(bool, rows[first:]))

    def _shows_subagent(self) -> bool:
        record, start = self._keyboard.record, self._input.shown_conversation(self._screen.title)
        others = (*self._sources.of(record).side_conversations, *(each.id for each in record.tracked.subagents))
        return start is not None and any(id.startswith(start) for id in others)


def _is_shell(found: Reading) -> bool:
    return isinstance(found, BoxContent) and found.is_shell


def _ends_in_probe(found: Reading) -> bool:
    return isinstance(found, BoxContent) and found.text.rstrip().endswith(PROBE)
