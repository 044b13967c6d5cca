"""Imported once by the fork server, so that the processes forked from it have the whole product loaded."""

import gc
import importlib
import pkgutil

import termyard
from termyard.host.emulator import Emulator

for module in pkgutil.walk_packages(termyard.__path__, "termyard."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

# The first terminal of a process has cffi parse our C types, which takes longer than the rest of most tests.
emulator = Emulator(80, 24, foreground=(0, 0, 0), background=(0, 0, 0), on_reply=print, on_report=print, on_title=print)
emulator.snapshot()
emulator.close()

gc.freeze()  # A collection would write to every object, and so copy the memory that the processes share.
