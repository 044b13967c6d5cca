"""Plans an agent's launch again after its set-up command, which may have changed the folder's environment."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from termyard.core.container import Service
from termyard.core.events import on
from termyard.launch import set_up
from termyard.launch.environment import TERMINAL, LoginShell
from termyard.launch.request import Launch
from termyard.model.base import Json
from termyard.model.errors import Problem
from termyard.sessions.events import ProcessLaunched, SessionClosed, SessionDeleted, SessionEvent
from termyard.sessions.files import SessionFiles
from termyard.sessions.host_sync import TerminalEvent
from termyard.sessions.lifecycle import SessionLifecycle
from termyard.sessions.record import SessionRecord


@dataclass(eq=False)
class SetUpFinisher(Service):
    _lifecycle: SessionLifecycle
    _files: SessionFiles
    _shell: LoginShell

    def __post_init__(self) -> None:
        self._waiting: dict[str, Launch] = {}
        self._planning: dict[str, asyncio.Task[None]] = {}

    async def stop(self) -> None:
        for task in self._planning.values():
            task.cancel()
        await asyncio.gather(*self._planning.values(), return_exceptions=True)

    @on(ProcessLaunched, SessionClosed, SessionDeleted)
    def track(self, event: SessionEvent) -> None:
        id = event.session.id
        self._waiting.pop(id, None)
        if task := self._planning.get(id):
            task.cancel()
        if isinstance(event, ProcessLaunched) and event.launch.after_set_up:
            self._waiting[id] = event.launch.after_set_up

    @on(TerminalEvent)
    def hear_request(self, event: TerminalEvent) -> None:
        id, report = event.session.id, event.event
        if id in self._waiting and report.kind == "report" and set_up.WANTS_PLAN in report.text.split(":"):
            self._planning[id] = asyncio.create_task(self._answer(event.session, self._waiting.pop(id)))
            self._planning[id].add_done_callback(lambda _: self._planning.pop(id))

    async def _answer(self, record: SessionRecord, launch: Launch) -> None:
        answer: Json
        try:
            self._shell.forget(Path(record.cwd))
            plan = (await self._lifecycle.prepare_again(record, launch)).plan
            files = dict(plan.files)
            answer = {"argv": plan.argv, "env": plan.env | TERMINAL | self._files.environment(record.id)}
        except Problem as problem:
            files, answer = {}, {"problem": str(problem)}
        # The answer is written last, since the agent starts as soon as it is there.
        files[self._files.endpoints(record.id).folder / set_up.PLAN_FILE] = json.dumps(answer)
        await asyncio.to_thread(self._files.write, record, files)
