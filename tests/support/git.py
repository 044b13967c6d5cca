"""Creates real git repositories, with a git that ignores the developer's own settings."""

import os
import subprocess
from pathlib import Path

from termyard.git.command import Git
from termyard.launch.environment import LoginEnvironment

ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Test"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.com"),
}


def git_with(**variables):
    class Shell:
        async def login(self):
            return LoginEnvironment(ENV | variables, complete=True)

    return Git(Shell())


class Repository:
    def __init__(self, path):
        """Wraps an existing checkout."""
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None, branch="main"):
        """Creates a repository with one commit of `files`, or of a README. With `files={}` it has no commit."""
        path.mkdir(parents=True, exist_ok=True)
        repository = cls(path.resolve())
        repository.git("init", "--initial-branch", branch)
        if files != {}:
            repository.commit(files or {"README.md": "Hello\n"}, "Begin")
        return repository

    def git(self, *args, check=True):
        run = subprocess.run(["git", *args], cwd=self.path, env=ENV, capture_output=True, text=True, timeout=60)
        assert run.returncode == 0 or not check, run.stderr
        return run.stdout.strip()

    def write(self, files):
        """Writes each path's text or bytes. None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        """Commits `files` and every other change, and returns the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def contents(self):
        """Maps each file in `.git` to its bytes."""
        files = filter(Path.is_file, (self.path / ".git").rglob("*"))
        return {path: path.read_bytes() for path in files}

    def clone(self, path):
        self.git("clone", str(self.path), str(path))
        return Repository(path.resolve())
