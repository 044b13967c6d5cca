"""Calls the operations on tasks."""

from tests.support.wait import wait_until


def try_task(server, folder, prompt="Fix the login page", agents=("claude",), **options):
    chosen = [{"agent": each} if isinstance(each, str) else each for each in agents]
    return server.api.post("/api/tasks", json={"cwd": str(folder), "prompt": prompt, "agents": chosen, **options})


def add_task(*args, **options):
    response = try_task(*args, **options)
    assert response.status_code == 201, response.text
    return response.json()


def get_task(server, task):
    return server.api.get(f"/api/tasks/{task['id']}").raise_for_status().json()


def tasks_in(server, repository):
    tasks = server.api.get("/api/tasks").raise_for_status().json()["tasks"]
    return [each for each in tasks if repository.path.name in each["cwd"]]


def act(server, task, action, **body):
    return server.api.post(f"/api/tasks/{task['id']}/{action}", json=body)


def wait_for_task(server, task, state):
    return wait_until(
        lambda: (now := get_task(server, task))["state"] == state and now, explain=lambda: get_task(server, task)
    )
