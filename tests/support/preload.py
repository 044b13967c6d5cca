"""Imported once by the fork server, so that the processes forked from it have the whole product loaded."""

import gc
import importlib
import os
import pkgutil

# A module that reads these at import time must not find the developer's own files.
os.environ.clear()
os.environ["HOME"] = os.devnull

for module in pkgutil.walk_packages(importlib.import_module("termyard").__path__, "termyard."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

# The first terminal of a process has cffi parse our C types, which takes longer than the rest of most tests.
Emulator = pkgutil.resolve_name("termyard.host.emulator:Emulator")
emulator = Emulator(80, 24, foreground=(0, 0, 0), background=(0, 0, 0), on_reply=print, on_report=print, on_title=print)
emulator.snapshot()
emulator.close()

gc.freeze()  # A collection would write to every object, and so copy the memory that the processes share.
