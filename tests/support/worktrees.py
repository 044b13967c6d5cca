"""Calls the operations on worktrees."""

from tests.support.git import Repository


def start(server, folder, branch, *, launch=None, **choices):
    body = {"agent": "shell", "cwd": str(folder), "worktree": {"branch": branch, **choices}}
    return server.api.post("/api/worktrees", json=body | (launch or {}))


def offer(server, folder):
    return server.api.get("/api/worktrees/offer", params={"cwd": str(folder)}).raise_for_status().json()["offer"]


def listed(server, repository):
    worktrees = server.api.get("/api/worktrees").raise_for_status().json()["worktrees"]
    return [each for each in worktrees if each["repository"] == str(repository.path)]


def losses(server, repository, worktree):
    params = {"repository": str(repository.path), "path": str(worktree.path)}
    return server.api.get("/api/worktrees/losses", params=params).raise_for_status().json()


def remove(server, seen, **options):
    body = {key: seen["worktree"][key] for key in ("repository", "path")} | {"fingerprint": seen["fingerprint"]}
    return server.api.post("/api/worktrees/remove", json=body | options)


def add_worktree(repository, path):
    repository.git("worktree", "add", "-b", path.name, str(path))
    return Repository(path.resolve())


def refusal_to_remove(server, repository, worktree):
    return remove(server, losses(server, repository, worktree)).json()["error"]["message"]
