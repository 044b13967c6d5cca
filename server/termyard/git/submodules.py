"""Fills a new worktree's submodules, and finds the commits that would be deleted with them."""

import asyncio
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from termyard.git.command import WRITE_SECONDS, Git
from termyard.git.files import SUBMODULE
from termyard.git.status import git_folder, is_checkout, read_pointer
from termyard.model.errors import Problem

# All downloads for one worktree share this time. They show no progress, and can't ask for a password.
DOWNLOAD_SECONDS = 30
MAX_DEPTH = 10


@dataclass(eq=False)
class SubmoduleFiller:
    """Checks out the submodules of one new worktree, nested ones too."""

    _git: Git
    _config_lock: asyncio.Lock
    _seconds_left: float = field(default=DOWNLOAD_SECONDS, init=False)

    async def fill(self, root: Path, source: Path, depth: int = 0) -> bool:
        """Clone each from the checkout `source` if that has it, or else download it. Return whether none failed."""
        if not await asyncio.to_thread(os.path.lexists, root / ".gitmodules"):
            return True
        try:
            submodules = await self._register(root)
        except Problem:
            return False
        is_complete = True
        for name, path in submodules.items():
            if not await _is_checkout(root / path):
                is_complete &= await self._copy(root, name, path, source / path) or await self._download(
                    root, name, path
                )
            if depth < MAX_DEPTH and await _is_checkout(root / path):
                is_complete &= await self.fill(root / path, source / path, depth + 1)
        return is_complete

    async def _register(self, root: Path) -> dict[str, str]:
        """Run `git submodule init` for those that the user has not switched off. Return their paths by name."""
        declared = await self._settings(root, "--file=.gitmodules", "--get-regexp", r"^submodule\..+\.path$")
        active = await self._settings(root, "--type=bool-or-str", "--get-regexp", r"^submodule\.(.+\.)?active$")
        paths = {key.removeprefix("submodule.").removesuffix(".path"): path for key, path in declared.items()}
        if not paths:
            return {}
        index = await self._git.run(root, "ls-files", "-z", "--stage", "--", *map(_literal, paths.values()))
        linked = {entry.partition("\t")[2] for entry in index.fields if entry.startswith(SUBMODULE)}
        wanted = {
            name: path
            for name, path in paths.items()
            if path in linked and active.get(f"submodule.{name}.active") != "false" and _is_plain(name)
        }
        if wanted:
            # Without paths, git applies the user's own patterns.
            chosen = () if "submodule.active" in active else map(_literal, wanted.values())
            async with self._config_lock:
                await self._git.run(root, "submodule", "--quiet", "init", "--", *chosen)
        return wanted

    async def _copy(self, root: Path, name: str, path: str, original: Path) -> bool:
        """Clone a local checkout, which needs no network and has unpushed commits too. Then restore the real remote."""
        if "=" in name or not await _is_checkout(original):
            return False
        url = (await self._git.run(root, "config", "--get", f"submodule.{name}.url", accept=(0, 1))).text
        git = self._git.using("protocol.file.allow=always", f"submodule.{name}.url={original}")
        if not await _update(git, root, name, path, WRITE_SECONDS):
            return False
        if await _is_checkout(folder := root / path):
            remote = (await git.run(folder, "remote")).text
            await git.run(folder, "remote", "set-url", "--", remote, url)
            options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
            refs = (f"+refs/remotes/{remote}/*:refs/remotes/{remote}/*", f"^refs/remotes/{remote}/HEAD")
            await git.run(folder, "fetch", *options, str(original), *refs, accept=None, may_fetch=True)
        return True

    async def _download(self, root: Path, name: str, path: str) -> bool:
        began = time.monotonic()
        is_done = self._seconds_left > 0 and await _update(self._git, root, name, path, self._seconds_left)
        self._seconds_left -= time.monotonic() - began
        return is_done

    async def _settings(self, root: Path, *options: str) -> dict[str, str]:
        listing = await self._git.run(root, "config", "-z", *options, accept=(0, 1))
        return {key: value for key, _, value in (each.partition("\n") for each in listing.fields)}


async def _update(git: Git, root: Path, name: str, path: str, seconds: float) -> bool:
    """Clone and check out one submodule. After a failure, delete what it has made, so that it can be tried again."""
    folder, store = root / path, await asyncio.to_thread(git_folder, root) / "modules" / name
    is_new = await asyncio.to_thread(lambda: _is_empty(folder) and not os.path.lexists(store))
    with suppress(Problem):
        command = ("submodule", "--quiet", "update", "--", _literal(path))
        if not (await git.run(root, *command, seconds=seconds, may_fetch=True)).is_truncated:
            return True
    if is_new:
        for each in (store, folder):
            await asyncio.to_thread(shutil.rmtree, each, ignore_errors=True)
        await asyncio.to_thread(folder.mkdir, exist_ok=True)
    return False


def stored_repositories(folder: Path) -> list[Path]:
    """List the submodules' repositories in a git folder, checked out or not. This blocks on the disk."""
    found = []
    for parent, folders, files in os.walk(folder / "modules"):
        if "HEAD" in files and "objects" in folders:
            found.append(Path(parent))
            folders[:] = ["modules"] if "modules" in folders else []
    return sorted(found)


async def unpushed_commits(git: Git, repository: Path, copies: list[Path], max_bytes: int) -> list[str]:
    """List a repository's commits and stashes that are on no remote branch, and that none of its `copies` holds."""

    def read_copies() -> dict[str, str]:
        usable = (each for each in copies if (each / "objects").is_dir() and os.pathsep not in str(each))
        return {str(each / "objects"): read_pointer(each / "HEAD") for each in usable}

    heads = await asyncio.to_thread(read_copies)
    # Its own working tree may be gone, and git would then refuse to start.
    place = dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE"), str(repository))
    git = git.using(**place, GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(heads))
    elsewhere = ("--remotes", "--alternate-refs", *filter(str.isalnum, heads.values()))
    command = ("log", "-z", "--format=%h %s", "--all", "--reflog", "--not", *elsewhere, "--")
    return (await git.run(repository, *command, max_bytes=max_bytes)).fields


async def _is_checkout(folder: Path) -> bool:
    return await asyncio.to_thread(is_checkout, folder)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())


def _is_plain(name: str) -> bool:
    """Whether a submodule's name stays inside the folder of modules."""
    return not {"", ".", ".."} & set(name.split("/"))


def _literal(path: str) -> str:
    return f":(literal){path}"
