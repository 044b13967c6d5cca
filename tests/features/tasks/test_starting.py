"""Adding a task starts one attempt for each agent, each in a worktree, or says why not and leaves nothing."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.server import is_alive
from tests.support.tasks import act, add_task, get_task, tasks_in, try_task, wait_for_task
from tests.support.wait import wait_until
from tests.support.worktrees import listed, offer, start


def branches(task):
    return [each["branch"] for each in task["attempts"]]


def install_hook(repository, script):
    repository.write({".git/hooks/post-checkout": f"#!/bin/sh\n{script}\n"})
    (repository.path / ".git/hooks/post-checkout").chmod(0o755)


def test_each_agent_gets_the_prompt_in_a_worktree_and_on_a_branch_of_its_own(server, repository):
    prompt = "Please fix the login page\n\nIt is slow."
    agents = [{"agent": "claude", "permission_mode": "plan"}, "claude"]
    suggestion = {"cwd": str(repository.path), "prompt": prompt, "agents": ["claude", "claude"]}
    suggested = server.api.post("/api/tasks/branches", json=suggestion).json()["branches"]

    task = add_task(server, repository.path / "src", prompt, agents)

    assert (task["title"], task["prompt"], task["state"]) == ("Please fix the login page", prompt, "running")
    assert branches(task) == suggested == ["fix-login-page-claude", "fix-login-page-claude-2"]
    for attempt, is_planning in zip(task["attempts"], (True, False), strict=True):
        agent = FakeClaude(server, attempt["session"])
        assert Repository(attempt["folder"]).git("branch", "--show-current") == attempt["branch"]
        assert agent.session["cwd"] == f"{attempt['folder']}/src"
        assert (agent.argv[-1].startswith(prompt), "plan" in agent.argv) == (True, is_planning)
    assert [each["id"] for each in tasks_in(server, repository)] == [task["id"]]


def test_tasks_that_are_added_together_with_one_prompt_get_different_branches(server, repository):
    with ThreadPoolExecutor() as pool:
        tasks = list(pool.map(lambda _: add_task(server, repository.path, "Fix it"), range(3)))
    assert sorted(branches(each)[0] for each in tasks) == ["fix", "fix-2", "fix-3"]


def test_a_task_that_is_refused_leaves_nothing(server, repository, tmp_path):
    refusals = {
        "unknown_agent": {"agents": ["claude", "nobody"]},
        "bad_branch": {"base": "nowhere"},
        "branch_taken": {"branch": "main"},
        "branch_in_use": {"branch": "main", "existing": True},
        "file_missing": {"files": [str(tmp_path / "gone.png")]},
    }
    for code, options in refusals.items():
        assert try_task(server, repository.path, **options).json()["error"]["code"] == code
    assert try_task(server, tmp_path).json()["error"]["code"] == "not_a_repository"
    assert try_task(server, repository.path, agents=["claude"] * 2, branch="x" * 198).status_code == 422
    two = try_task(server, repository.path, agents=["claude"] * 2, branch="main", existing=True)
    assert "Only one agent" in two.json()["error"]["message"]
    assert (tasks_in(server, repository), server.nodes(), repository.git("branch")) == ([], {}, "* main")


def test_an_attempt_that_fails_says_why_and_can_be_tried_again(server, repository):
    install_hook(repository, 'case "$PWD" in *-2) rm "$0"; echo No room >&2; exit 1;; esac')
    task = add_task(server, repository.path, agents=["claude", "claude"], branch="work")
    first, second = task["attempts"]
    assert (task["state"], first["branch"], second["state"]) == ("running", "work-claude", "failed")
    assert "No room" in second["problem"]

    again = act(server, task, "start").raise_for_status().json()["attempts"]

    assert (again[0]["session"], again[1]["state"], again[1]["problem"]) == (first["session"], "running", None)
    assert len(listed(server, repository)) == 2


def test_a_task_works_on_an_existing_branch_which_a_failure_spares(server, repository):
    repository.git("branch", "mine")
    repository.git("remote", "add", "origin", str(repository.path))
    repository.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    install_hook(repository, 'rm "$0"; exit 1')
    assert try_task(server, repository.path, branch="mine", existing=True).is_error
    assert repository.git("branch", "--format=%(refname:short)").split() == ["main", "mine"]

    for typed, local, upstream in (("mine", "mine", ""), ("origin/theirs", "theirs", "origin/theirs")):
        [attempt] = add_task(server, repository.path, branch=typed, existing=True)["attempts"]
        assert Repository(attempt["folder"]).git("branch", "--show-current") == attempt["branch"] == local
        assert repository.git("for-each-ref", "--format=%(upstream:short)", f"refs/heads/{local}") == upstream
    assert offer(server, repository.path)["base"] == "main"


def test_a_draft_starts_nothing_until_it_is_told_to(server, repository):
    task, unwanted = (add_task(server, repository.path, start="draft") for _ in range(2))
    assert (task["state"], task["attempts"][0]["folder"], server.nodes()) == ("draft", None, {})
    server.api.delete(f"/api/tasks/{unwanted['id']}").raise_for_status()

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: act(server, task, "start").raise_for_status().json(), range(2))

    assert first["attempts"][0]["session"] == second["attempts"][0]["session"] is not None
    assert [each["state"] for each in tasks_in(server, repository)] == ["running"]
    assert server.api.delete(f"/api/tasks/{task['id']}").json()["error"]["code"] == "in_use"


def test_files_are_pasted_after_the_first_prompt(server, repository):
    path = server.api.post("/api/uploads", params={"name": "a.png"}, content=b"png").json()["path"]
    [attempt] = add_task(server, repository.path, files=[path])["attempts"]
    agent = FakeClaude(server, attempt["session"])
    [queue] = [each for each in server.api.get("/api/follow-ups").json()["queues"] if each["session"] == agent.id]
    assert not any("login" in each for each in agent.argv)
    assert (queue["items"][0]["files"], Path(path).read_bytes()) == ([path], b"png")

    agent.show_box().report("state=idle")

    [prompt] = wait_until(lambda: agent.prompts)
    assert (prompt.startswith("Fix the login page"), prompt.endswith(path)) == (True, True)


def test_a_preset_keeps_a_whole_task(server, repository):
    repository.git("branch", "next")
    task = {"base": "next", "more_agents": [{"agent": "claude", "permission_mode": "plan"}]}
    body = {"label": "Two", "agent": "claude", "cwd": str(repository.path), "prompt": "Tidy up", "task": task}
    preset = server.api.post("/api/presets", json=body).raise_for_status().json()

    for _ in range(2):
        session = server.api.post(f"/api/presets/{preset['id']}/launch", json={}).raise_for_status().json()

    attempts = tasks_in(server, repository)[1]["attempts"]
    assert [(each["base"], each["permission_mode"]) for each in attempts] == [("next", None), ("next", "plan")]
    assert (attempts[0]["session"], offer(server, repository.path)["base"]) == (session["id"], "main")


def test_a_task_sets_the_defaults_of_its_repository_but_not_those_of_a_draft(server, repository):
    repository.git("branch", "next")
    draft = add_task(server, repository.path, start="draft")
    add_task(server, repository.path, base="next")
    act(server, draft, "start").raise_for_status()
    assert (get_task(server, draft)["attempts"][0]["base"], offer(server, repository.path)["base"]) == ("main", "next")


def test_an_agent_that_never_got_the_prompt_gets_it_after_the_set_up_when_it_is_started_again(server, repository):
    task = add_task(server, repository.path, set_up="[ -e tried ] || { touch tried; exit 3; }; touch ready")
    [first] = wait_for_task(server, task, "needs_you")["attempts"]
    server.api.delete(f"/api/sessions/{first['session']}").raise_for_status()

    [attempt] = act(server, task, "start").raise_for_status().json()["attempts"]

    server.wait_for_text(attempt["session"], "Fake Claude")
    assert FakeClaude(server, attempt["session"]).argv[-1].startswith("Fix the login page")
    assert Path(attempt["folder"], "ready").exists()


def test_opening_a_worktree_makes_a_task(server, repository):
    session = start(server, repository.path, "work").raise_for_status().json()
    [task] = tasks_in(server, repository)
    assert (task["title"], task["attempts"][0]["session"], branches(task)) == ("work", session["id"], ["work"])


def test_the_worktrees_of_an_earlier_version_become_tasks_and_the_users_own_do_not(own_server, repository, tmp_path):
    own_server.configure('[modules]\ndisabled = ["git.tasks"]')
    server = own_server.start()
    launch = {"agent": "claude", "title": "Old work"}
    session = start(server, repository.path, "old", launch=launch).raise_for_status().json()
    server.api.delete(f"/api/sessions/{start(server, repository.path, 'left').json()['id']}")
    repository.git("worktree", "add", "-b", "mine", str(tmp_path / "mine"))
    node = server.nodes()[session["id"]]
    server.stop()
    server.configure("")

    server.start()
    tasks = wait_until(lambda: len(found := tasks_in(server, repository)) > 1 and found)

    found = {each["title"]: (each["attempts"][0]["session"], *branches(each)) for each in tasks}
    assert found == {"Old work": (session["id"], "old"), "left": (None, "left")}
    assert server.nodes()[session["id"]] == node
    server.stop()
    assert [each["id"] for each in tasks_in(server.start(), repository)] == [each["id"] for each in tasks]


def test_a_server_that_is_killed_between_two_attempts_keeps_the_task(own_server, repository, tmp_path):
    server, pid = own_server.start(), tmp_path / "hook.pid"
    install_hook(repository, f'case "$PWD" in *-2) rm "$0"; echo $$ > {pid}; exec sleep 120;; esac')
    with ThreadPoolExecutor() as pool:
        pool.submit(try_task, server, repository.path, agents=["claude", "claude"])
        hook = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
        server.kill()

    [task] = tasks_in(server.start(), repository)
    assert [each["state"] for each in task["attempts"]] == ["running", "failed"]
    act(server, task, "start").raise_for_status()

    assert branches(get_task(server, task)) == ["fix-login-page-claude", "fix-login-page-claude-2"]
    assert (len(tasks_in(server, repository)), is_alive(hook)) == (1, False)


def test_requests_with_one_key_make_one_task_even_over_a_restart(own_server, repository):
    server = own_server.start()
    with ThreadPoolExecutor(2) as pool:
        ids = {each["id"] for each in pool.map(lambda _: add_task(server, repository.path, key="k"), range(2))}
    server.stop()
    assert {add_task(server.start(), repository.path, key="k")["id"]} == ids
    assert len(tasks_in(server, repository)) == 1
