"""A captured program leaves nothing behind."""

import asyncio
import os
from contextlib import suppress

import psutil

from termyard.launch.capture import capture
from tests.support.loop import run_async
from tests.support.server import is_alive
from tests.support.wait import wait_until


def test_a_program_that_is_cancelled_while_it_starts_is_ended_with_its_children(tmp_path):
    file, earlier = tmp_path / "pid", psutil.Process().children()

    async def scenario():
        argv = ("sh", "-c", 'sleep 30 & echo $! > "$0"; wait', str(file))
        running = asyncio.create_task(capture(argv, os.environ, seconds=30, requests=b"input"))
        while set(psutil.Process().children()) <= set(earlier):  # noqa: ASYNC110 (it steps the loop)
            await asyncio.sleep(0)
        # This holds the loop up, so that the program has a child before asyncio has finished starting it.
        child = psutil.Process(int(wait_until(lambda: file.exists() and file.read_text())))
        running.cancel()
        try:
            await asyncio.wait([running], timeout=10)
            wait_until(lambda: not is_alive(child), 5)
        finally:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        return running

    assert run_async(scenario()).cancelled()
