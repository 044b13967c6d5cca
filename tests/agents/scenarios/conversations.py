"""Scenarios for clearing, resuming and forking a conversation."""


def clear(run):
    terminal = run.open()
    cleared_prompt, _ = terminal.turn()
    old = _conversation(terminal)

    terminal.command(run.controls.clear)
    terminal.status.allow("idle")  # Some say nothing until the next prompt.
    terminal.stops_showing(cleared_prompt)
    terminal.pause()
    kept, request = terminal.turn()
    assert cleared_prompt not in request.text, "The CLI did not clear the conversation."
    terminal.status.check("it has a new conversation", lambda session: session["conversation_id"] not in (None, old))

    request = _restart(terminal, kept)
    assert request.has_prompt(kept), "The restart lost the conversation."
    assert cleared_prompt not in request.text, "The restart went back to the cleared conversation."


def resume(run):
    terminal = run.open(on_chosen_model=True)
    prompt, before = terminal.turn()

    after = _restart(terminal, prompt)
    assert after.has_prompt(prompt), "The restart lost the conversation."
    assert after.model == before.model == run.harness.cli.requested["model"]


def branch(run):
    parent = run.open(on_chosen_model=True)
    shared, before = parent.turn()
    conversation, pid = _conversation(parent), parent.status.session["pid"]

    response = parent.post("branch")
    assert response.status_code == 201, response.text
    assert response.json()["parent"] == parent.id
    child = run.follow(response.json()["id"], parent.ready)
    childs_own, request = _continue(child, shared)
    assert request.has_prompt(shared), "The branch lacks its parent's history."
    assert request.model == before.model
    child.status.check("it has its own conversation", lambda now: now["conversation_id"] not in (None, conversation))

    _, request = parent.turn()
    assert request.has_prompt(shared), "The parent lost its history."
    assert childs_own not in request.text, "The branch wrote to its parent's conversation."
    parent.status.check(
        "the parent is as it was", lambda now: (now["conversation_id"], now["pid"]) == (conversation, pid)
    )


def _conversation(terminal):
    terminal.status.check("it has a conversation", lambda session: session["conversation_id"])
    return terminal.status.session["conversation_id"]


def _continue(terminal, earlier_prompt):
    terminal.shows(earlier_prompt)
    terminal.pause()
    return terminal.turn()


def _restart(terminal, earlier_prompt):
    """Restarts the session, runs a turn, and returns that turn's request."""
    conversation, pid = _conversation(terminal), terminal.status.session["pid"]
    response = terminal.post("restart")
    assert response.is_success, response.text
    assert response.json()["pid"] != pid
    terminal.starts()
    _, request = _continue(terminal, earlier_prompt)
    terminal.status.check("it keeps its conversation", lambda session: session["conversation_id"] == conversation)
    return request
