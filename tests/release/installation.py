"""A virtualenv that holds a release or the working tree. It borrows the dependencies of the one that runs the tests."""

import shutil
import subprocess
import sysconfig
import tempfile
import venv
from pathlib import Path

from tests.release.releases import CHECKOUT

PACKAGE, ASSETS = "server/termyard", ("templates", "static")


class Installation:
    """Installs Termyard in a virtualenv. PYTHONPATH would not do, since a session's `ctl` and `mcp` ignore it."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        # Python reads no .pth files in a folder that is added this way, so the checkout stays out of reach.
        (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self.package = site / "termyard"
        self.python = folder / "bin" / "python"
        self.command = folder / "bin" / "termyard"
        self.command.write_text(f'#!/bin/sh\nexec "{self.python}" -P -m termyard "$@"\n')
        self.command.chmod(0o755)

    def install_release(self, commit):
        archive = subprocess.run(["git", "archive", commit, PACKAGE, *ASSETS], cwd=CHECKOUT, capture_output=True)
        assert archive.returncode == 0, (
            f"The release {commit} is not in this clone. If the clone is shallow, run `git fetch --unshallow`.\n"
            + archive.stderr.decode()
        )
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-xC", source], input=archive.stdout, check=True)
            self._install(Path(source))
        return self

    def install_working_tree(self):
        self._install(CHECKOUT)

    def runs(self, process):
        """Whether the process has this Python, and that Python finds this package and no other."""
        if process.cmdline()[0] != str(self.python):
            return False
        argv = [self.python, "-P", "-c", "import termyard; print(*termyard.__path__)"]
        return subprocess.check_output(argv, env=process.environ(), text=True).strip() == str(self.package)

    def _install(self, source):
        """Replaces the package, and like pip leaves no file of the previous version."""
        if self.package.exists():
            shutil.rmtree(self.package)
        shutil.copytree(source / PACKAGE, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        for folder in ASSETS:
            shutil.copytree(source / folder, self.package / folder)
