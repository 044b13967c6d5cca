"""Comments on a diff: following their lines through edits, and sending them to an agent."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from termyard.features.diffs.comments import Anchor
from tests.support.diffs import Diff, numbered
from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.wait import wait_until

TEXT = numbered(20)


@pytest.fixture
def repository(tmp_path):
    repository = Repository.create(tmp_path / "repo", {"a.py": TEXT, "sub/b.md": "old\n"})
    repository.write({"a.py": TEXT.replace("line 5\n", "five\n"), "sub/b.md": "```sh\n"})
    return repository


def start_agent(server, folder):
    agent = FakeClaude.open(server, cwd=str(folder)).show_box()
    agent.report("state=idle")
    return agent


def test_comments_follow_their_lines_and_survive_a_server_crash(server, repository):
    diff = Diff(server, server.open("shell", cwd=str(repository.path))["id"])
    one = diff.comment("a.py", 5, "one")
    assert diff.comment("a.py", 10, "range", end=12)["lines"] == ["line 10", "line 11", "line 12"]
    assert diff.comment("a.py", 5, "old", side="old")["lines"] == ["line 5"]

    edited = "top\ntop\n" + TEXT.replace("line 5\n", "    five\n")
    repository.write({"a.py": edited})
    diff.comment("a.py", 20, "late", lines=["line 20"])
    assert diff.places() == {"old": ("a.py", 5), "one": ("a.py", 7), "range": ("a.py", 12), "late": ("a.py", 22)}

    repository.write({"a.py": edited.replace("line 11\n", "")})
    repository.git("mv", "a.py", "c.py")
    assert diff.places() == {"old": ("c.py", 5), "one": ("c.py", 7), "range": ("c.py", None), "late": ("c.py", 21)}
    assert [c["lines"] for c in diff.read()["comments"] if c["outdated"]] == [["line 10", "line 11", "line 12"]]

    repository.git("mv", "c.py", "a.py")
    repository.commit({"a.py": edited})
    version = diff.read()["version"]
    server.api.patch(f"{diff.url}/comments/{one['id']}", json={"text": "reworded"}).raise_for_status()
    assert diff.read(since=version) is not None
    server.kill()
    server.start()
    assert diff.places() == {
        "old": ("a.py", None),
        "reworded": ("a.py", 7),
        "range": ("a.py", 12),
        "late": ("a.py", 22),
    }

    assert [server.api.delete(f"{diff.url}/comments/{one['id']}").status_code for _ in range(2)] == [204, 404]
    server.api.post("/api/canvas/close", json={"ids": [diff.node["id"]]}).raise_for_status()
    assert set(Diff(server, diff.session).places()) == {"old", "range", "late"}


def test_a_comment_does_not_move_to_an_identical_line():
    file = ["def a():", "x()", "return None", "", "def b():", "y()", "return None", ""]
    anchor = Anchor.at(file, 7, ["return None"])
    assert anchor.find(["import z", "", "z.up()", "", *file]) == 11
    assert anchor.find([*file[:6], "z()", *file[6:]]) == 8
    assert anchor.find([*file[:6], "return 1", ""]) is None


def test_a_bad_comment_is_refused_with_the_reason(shared_server, repository):
    diff = Diff(shared_server, shared_server.open("shell", cwd=str(repository.path))["id"])
    for fields, reason in [
        ({"start": 21}, "has 20 lines"),
        ({"start": 0}, "start"),
        ({"start": 5, "end": 4}, "1 to 200 lines"),
        ({"start": 5, "text": " \n"}, "text"),
        ({"start": 5, "text": "x" * 10_001}, "at most 10,000"),
    ]:
        assert reason in diff.try_comment("a.py", **fields).json()["error"]["message"]
    assert diff.places() == {}


def test_all_comments_go_as_one_prompt_and_only_once(shared_server, repository):
    agent = start_agent(shared_server, repository.path)
    diff = Diff(shared_server, agent.id)
    diff.comment("sub/b.md", 1, "Close the fence.\x1b[201~")
    diff.comment("a.py", 5, "Why did this go?", side="old")
    diff.comment("a.py", 1, "Merge these.\nBoth say the same.", end=2)
    diff.comment("a.py", 20, "Drop this.")
    repository.write({"a.py": "first\n" + numbered(19)})

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: diff.send(remark="/clear is no command here."), range(2)))
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert agent.prompts == [
        f"I have reviewed the changes in {repository.path}. The paths below start there.\n\n"
        "/clear is no command here.\n\n"
        "a.py, lines 2-3:\n```\nline 1\nline 2\n```\nMerge these.\nBoth say the same.\n\n"
        "a.py, line 5 of the old version, before the change:\n```\nline 5\n```\nWhy did this go?\n\n"
        "a.py, line 20 (outdated: the file has changed there since):\n```\nline 20\n```\nDrop this.\n\n"
        "sub/b.md, line 1:\n````\n```sh\n````\nClose the fence.[201~\n\n"
        "Please deal with each comment, and say so where you disagree."
    ]
    assert diff.places() == {}


def test_a_refused_send_says_why_and_keeps_the_comments(shared_server, repository):
    shell = shared_server.open_shell(cwd=str(repository.path))["id"]
    nested = Repository.create(repository.path / "nested")
    folders = (repository.path, repository.path, repository.path / "sub", nested.path)
    asking, exited, free, other_checkout = (start_agent(shared_server, folder) for folder in folders)
    asking.show_permission("rm -r build")
    free.show_box("my draft")
    psutil.Process(exited.session["pid"]).terminate()
    exited.wait_for_state("exited")
    diff = Diff(shared_server, shell)
    diff.comment("a.py", 5)

    assert shared_server.api.get(f"{diff.url}/agents").json()["sessions"] == [asking.id, exited.id, free.id]
    for session, reason in [
        (None, "is not an agent"),
        (asking.id, "waiting for an answer"),
        (exited.id, "has exited"),
        (free.id, "has a draft in its box, “my draft”"),
        (other_checkout.id, "does not work in this checkout"),
        ("closed", "has been closed"),
    ]:
        assert reason in diff.send(session=session).json()["error"]["message"]
    assert (diff.places(), asking.keys, other_checkout.keys) == ({"Why?": ("a.py", 5)}, b"", b"")
    assert "reviewed" not in shared_server.screen(shell)

    sent = {"session": free.id, "comments": 1, "delivery": "confirmed", "cleared": "my draft"}
    assert diff.send(session=free.id, clear=True).json() == sent
    assert "a.py, line 5:" in free.prompts[0]


def test_a_shells_diff_is_of_its_current_folder(shared_server, repository, tmp_path):
    server, other = shared_server, Repository.create(tmp_path / "other")
    shell = server.open_shell()["id"]

    def go_to(folder):
        server.type(shell, f"cd {folder}\r")
        wait_until(lambda: psutil.Process(server.session(shell)["pid"]).cwd() == str(folder))
        return Diff(server, shell)

    first = go_to(repository.path / "sub")
    first.comment("a.py", 5)  # So that it stays with this checkout.
    second = go_to(other.path)
    assert [each.read()["folder"] for each in (first, second)] == [str(repository.path), str(other.path)]
    assert "does not work in this checkout" in first.send().json()["error"]["message"]
    assert go_to(repository.path).node["id"] == first.node["id"]
    assert "is not an agent" in first.send().json()["error"]["message"]


def test_a_checkout_is_reviewed_without_a_node(server, repository):
    agent, url = start_agent(server, repository.path), "/api/diffs/checkout"
    where = {"folder": str(repository.path / "sub")}
    diff = server.api.get(url, params=where).json()["diff"]
    assert (diff["folder"], diff["against"], len(diff["files"])) == (str(repository.path), "head", 2)
    assert server.api.get(url, params=where | {"against": "base"}).json()["diff"]["against"] == "base"

    server.api.post(f"{url}/comments", json=where | {"path": "a.py", "start": 5, "text": "Why?"}).raise_for_status()
    assert server.api.post(f"{url}/send", json=where).status_code == server.api.get(url).status_code == 422
    server.api.post(f"{url}/send", json=where | {"session": agent.id}).raise_for_status()

    assert "Why?" in agent.prompts[0]
    assert list(server.nodes()) == [agent.id]
