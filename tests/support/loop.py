"""Runs a coroutine from a synchronous test."""

import asyncio
from concurrent.futures import ThreadPoolExecutor


def run_async(coroutine):
    """`asyncio.run` in a thread, because Playwright keeps an event loop running in this one while Chromium is open."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()
