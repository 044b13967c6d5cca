"""The stages of a launch, in order. Every way to start an agent goes through here."""

import asyncio
import os
from pathlib import Path

from termyard.agents.backend import Backend
from termyard.agents.registry import Registry
from termyard.launch.environment import Environment, user_environment
from termyard.launch.folders import find_folder
from termyard.launch.login import LoginShell
from termyard.launch.plan import Launch, Plan, make_plan
from termyard.launch.resolve import resolve


class Launcher:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        markers = [marker for backend in registry for marker in backend.session_markers]
        self.shell = LoginShell(user_environment(os.environ, markers))

    async def plan(self, launch: Launch) -> Plan:
        backend = self._registry.get(launch.agent)
        cwd = await asyncio.to_thread(find_folder, launch.cwd)
        executable, env = await self.locate(backend)
        return make_plan(backend, launch, executable, cwd, env)

    async def locate(self, backend: Backend) -> tuple[Path, Environment]:
        # A shell reads the rc files itself, and must not get their effects twice.
        env = self.shell.start if backend.is_shell else (await self.shell.login()).env
        return await asyncio.to_thread(resolve, backend, env), env
