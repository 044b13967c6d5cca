"""Tells whether a session is ready for a prompt, and whether it has finished the last one."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from termyard.core.container import Stopping
from termyard.launch import set_up
from termyard.model import clock
from termyard.model.errors import Unavailable
from termyard.model.status import State
from termyard.sessions.events import ProcessLaunched
from termyard.sessions.host_connection import HostConnection
from termyard.sessions.process_state import ProcessState
from termyard.sessions.record import SessionRecord
from termyard.store.database import Row

# A state must last this long to be trusted. A title can say idle just before a hook says done.
STABLE_SECONDS = {State.DONE: 0.25, State.ERROR: 0.25, State.IDLE: 1.0}
# Stop waiting for a turn after this long, because a slash command starts none.
TURN_START_SECONDS = 30
# A CLI may keep a prompt that comes in the middle of a turn for the next one.
QUEUED_TURN_SECONDS = 3
TURN_STATES = (State.WORKING, State.DONE, State.ERROR)

START_TIMEOUT = timedelta(seconds=30)
# A CLI that reports no status counts as started once its screen has not changed for this long.
STILL_SECONDS, POLL_SECONDS = 3, 0.1


class InputRow(Row):
    # When Termyard last gave it a prompt. What the user types in the terminal doesn't count.
    prompted_at: datetime | None = None
    # The screen has stopped changing. That is how we know that a CLI without a status has started.
    screen_has_settled: bool = False
    # The CLI takes no first prompt as an argument, and the launch's has yet to be typed.
    awaits_first_prompt: bool = False


class InputStates(ProcessState[InputRow]):
    row_type = InputRow

    def initial(self, event: ProcessLaunched) -> InputRow:
        record, is_typed = event.session, bool(event.launch.prompt_to_type)
        has_prompt = record.run.has_launch_prompt or is_typed
        return InputRow(prompted_at=record.created_at if has_prompt else None, awaits_first_prompt=is_typed)


class Stage(Enum):
    RUNNING = auto()
    FINISHED = auto()
    NEVER_STARTED = auto()


def stage_of(record: SessionRecord, prompted_at: datetime | None, now: datetime) -> Stage:
    """Return how far the last prompt has got. Just after a prompt, an agent still shows its earlier idle state."""
    status = record.status
    if not record.is_running:
        return Stage.FINISHED
    elapsed = clock.elapsed(status.since, now).total_seconds()
    if status.state not in STABLE_SECONDS or elapsed < STABLE_SECONDS[status.state]:
        return Stage.RUNNING
    if prompted_at is None:
        return Stage.FINISHED
    since_prompt = {each.state for each in record.timeline if each.at >= prompted_at and each.reason != set_up.RUNNING}
    before_prompt = [change.state for change in record.timeline if change.at < prompted_at]
    if State.WORKING not in since_prompt and before_prompt[-1:] == [State.WORKING]:
        return Stage.FINISHED if elapsed >= QUEUED_TURN_SECONDS else Stage.RUNNING
    if not since_prompt.isdisjoint(TURN_STATES):
        return Stage.FINISHED
    is_overdue = clock.elapsed(max(prompted_at, status.since), now).total_seconds() > TURN_START_SECONDS
    return Stage.NEVER_STARTED if is_overdue else Stage.RUNNING


def seconds_until_launch_turn(record: SessionRecord, now: datetime) -> float:
    """Return how long to wait for the launch prompt's turn. A CLI says that it is ready before it submits that."""
    status = record.status
    if not (record.run.has_launch_prompt and record.backend.input and status.state in (State.UNKNOWN, State.IDLE)):
        return 0
    if any(each.state in TURN_STATES and each.reason != set_up.RUNNING for each in record.timeline):
        return 0
    return max(0, TURN_START_SECONDS - clock.elapsed(status.since, now).total_seconds())


@dataclass(eq=False)
class ReadinessWaiter:
    """Waits for a CLI to start. What is typed before that is lost, or goes into its first dialog."""

    _host: HostConnection
    _states: InputStates
    _stopping: Stopping

    async def wait_for(self, record: SessionRecord) -> None:
        run, screen, changed_at = record.run, "", time.monotonic()
        while (
            record.status.state is State.UNKNOWN
            and not self._states.of(record).screen_has_settled
            and _is_recently_started(record)
        ):
            if (now := (await self._host.read_screen(record.id)).text.strip()) != screen:
                screen, changed_at = now, time.monotonic()
            elif screen and time.monotonic() - changed_at > STILL_SECONDS:
                with self._states.edit(record) as state:
                    state.screen_has_settled |= record.run is run
                return
            await self._pause()
        while _is_recently_started(record) and await self._is_idle_too_soon(record):
            await self._pause()
        while seconds_until_launch_turn(record, clock.now()):
            await self._pause()

    async def wait_for_first_prompt(self, record: SessionRecord) -> None:
        """Let a first prompt that must be typed go ahead. The wait has a limit, since the user may drop that one."""
        while (
            self._states.of(record).awaits_first_prompt
            and record.status.state in (State.UNKNOWN, State.IDLE)
            and clock.elapsed(record.status.since).total_seconds() < TURN_START_SECONDS
        ):
            await self._pause()

    async def _is_idle_too_soon(self, record: SessionRecord) -> bool:
        """Whether the CLI says that it is ready, but has yet to draw its prompt or load its conversation."""
        screens, run, state = record.backend.screens, record.run, self._states.of(record)
        if (
            not screens
            or (state.prompted_at and not state.awaits_first_prompt)
            or record.status.state is not State.IDLE
        ):
            return False
        screen = (await self._host.read_screen(record.id)).text
        return not screen.strip() or (run.is_resumed and screens.is_loading_history(screen))

    async def _pause(self) -> None:
        if self._stopping.is_set():
            raise Unavailable("The server is stopping. Send the prompt again once it is back.", code="stopping")
        await asyncio.sleep(POLL_SECONDS)


def _is_recently_started(record: SessionRecord) -> bool:
    return clock.elapsed(record.tracked.started_at) < START_TIMEOUT
