"""Imported once by the fork server, so that the processes forked from it have the whole product loaded."""

import gc
import importlib
import pkgutil

import termyard

for module in pkgutil.walk_packages(termyard.__path__, "termyard."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
gc.freeze()  # A collection would write to every object, and so copy the memory that the processes share.
