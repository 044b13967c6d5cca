"""Where an agent may start a session without the user's consent."""

import pytest

from tests.support.agent import Agent
from tests.support.git import Repository


@pytest.fixture(scope="module")
def top(server_with_agents):
    """A folder outside any repository, which contains two repositories."""
    top = server_with_agents.home / "bounds"
    shop, _ = Repository.create(top / "shop", {"src/a.txt": "A"}), Repository.create(top / "bank")
    Repository.create(shop.path / "vendor")
    shop.git("worktree", "add", "-b", "side", str(top / "shop tree"))
    for name in ("notes", "claims-shop"):
        (top / name).mkdir()
    (top / "claims-shop" / ".git").write_text(f"gitdir: {shop.path}/.git")
    (shop.path / "out").symlink_to(top / "bank")
    (top / "in").symlink_to(shop.path / "src")
    return top.resolve()


@pytest.mark.parametrize(
    ("own", "free", "not_free"),
    [
        (
            "shop/src",
            ["..", "../../shop tree/src", "../../in"],
            ["../..", "../out", "../vendor", "../.git", "../../bank", "../../claims-shop", "~"],
        ),
        ("shop tree", ["../shop"], ["../notes"]),
        ("claims-shop", [], ["../shop"]),
        (".", ["notes"], ["..", "shop", "in", "shop/.git"]),
    ],
)
def test_a_launch_outside_the_agents_repository_and_its_worktrees_needs_consent(server, top, own, free, not_free):
    agent = Agent.open(server, cwd=str(top / own))
    for cwd in free:
        assert agent.child(cwd=cwd).session["cwd"] == str((top / own / cwd).resolve())
    for cwd in not_free:
        consent = agent.ask("session.open", agent="claude", cwd=cwd)
        assert agent.session["status"]["request"]["summary"] == "Start Claude Code outside this agent's repository"
        agent.answer(consent, "deny").raise_for_status()


def test_a_shell_and_a_worktree_need_consent_too_and_the_request_shows_a_symlinks_target(server, top):
    agent = Agent.open(server, cwd=str(top / "shop"))
    consent = agent.ask("session.open", agent="shell", cwd="out")
    assert agent.session["status"]["request"]["detail"] == f"Folder: {top / 'bank'}"
    agent.answer(consent, "allow").raise_for_status()
    assert agent.call("consent.wait", id=consent)["result"]["cwd"] == str(top / "bank")

    agent.ask("worktree.open", agent="claude", cwd="out", permission_mode="bypass", worktree={"branch": "raid"})
    assert "outside this agent's repository, in bypass mode" in agent.session["status"]["request"]["summary"]
    assert Repository(top / "bank").git("branch", "--list", "raid") == ""


def test_a_folder_that_is_replaced_by_a_symlink_grants_no_access(server, top):
    for folder in (inner := top / "shop" / "inner", asked := top / "asked"):
        folder.mkdir()
    agent = Agent.open(server, cwd=str(top / "shop"))
    child, consent = agent.child(cwd="inner"), agent.ask("session.open", agent="shell", cwd=str(asked))
    for folder in (inner, asked):
        folder.rmdir()
        folder.symlink_to(top / "bank")

    assert child.refusal("session.open", agent="shell", cwd=".") == (403, "consent_pending")
    assert "has become a symlink" in agent.answer(consent, "allow").text
