"""Runs Termyard's programs as real processes, without the two seconds that each would spend on its imports.

They are forked from a process that has imported the product and run none of it. So they can be stopped, killed and
restarted like any other. But /proc shows that process's command line and environment, and `PYTHON*` variables have no
effect. A test that looks at those, or at how the server starts its PTY host, is marked `cold_start`.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

FORK_SERVER = multiprocessing.get_context("forkserver")
FORK_SERVER.set_forkserver_preload([__name__, "tests.support.preload"])


class ForkedProcess:
    """`python -m MODULE ARGS`, with the methods of `subprocess.Popen` that tests use. Output is appended to files."""

    def __init__(self, module, args, *, env, cwd, stdout, stderr):
        self.args = [module, *map(str, args)]
        arguments = (module, self.args[1:], {name: str(value) for name, value in env.items()}, cwd, stdout, stderr)
        self._process = FORK_SERVER.Process(target=_run_module, args=arguments)
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()


def _run_module(module, args, env, cwd, stdout, stderr):
    """Turns a forked process into `python -m MODULE ARGS`, in a session of its own."""
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for descriptor, path in ((1, stdout), (2, stderr)):
        with Path(path).open("ab") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = [module, *args]
    runpy.run_module(module, run_name="__main__")
