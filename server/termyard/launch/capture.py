"""Running a program that may hang, flood or leave children behind, to read what it prints."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

MAX_OUTPUT_BYTES = 1024 * 1024


async def capture_until(argv: Sequence[str], env: Mapping[str, str], end: bytes, seconds: float) -> bytes:
    """What the program prints, up to `end`, its exit or the size limit. Raises TimeoutError and OSError."""
    process = await asyncio.create_subprocess_exec(
        *argv,
        env=env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # With no controlling terminal, it can neither ask the user nor take the server's terminal.
        start_new_session=True,
    )
    assert process.stdout
    output = bytearray()
    try:
        async with asyncio.timeout(seconds):
            while end not in output and len(output) < MAX_OUTPUT_BYTES and (more := await process.stdout.read(65536)):
                output += more
        return bytes(output)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # A daemon that it started may hold the pipe open for ever, and asyncio has no public way to let go of it.
        process._transport.close()  # type: ignore[attr-defined]
        await process.wait()
