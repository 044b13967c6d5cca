"""Fills a server with sample data, so that every table gets a row, with as few default values as its API allows."""

import json
from datetime import UTC, datetime

from tests.release.stored import FixedKeySubscriber
from tests.support.agent import Agent
from tests.support.diffs import Diff
from tests.support.fake_claude import FakeClaude, reply
from tests.support.fakes import RECORDER, install_python, install_recorder
from tests.support.machine import wait_for_machine
from tests.support.sign_in import signed_in
from tests.support.tab import Tab
from tests.support.wait import wait_until

FIREFOX = "Mozilla/5.0 (Android 14; Mobile; rv:130.0) Gecko/130.0 Firefox/130.0"
CHOICES = {"model": "sonnet", "effort": "high", "permission_mode": "plan", "account": "Work"}


def fill(server, gpu, receiver):
    """Fills and then stops the server. Returns the ids and secrets that the tests need and no list route gives."""
    facts = add_settings(server, receiver) | add_sessions(server, receiver) | add_closed_nodes(server)
    add_rarer_choices(server)
    add_other_machine(server, gpu)
    # The alert of a session that is being watched is held, so this one is still due when the server stops.
    due = open_agent(server, title="Not yet alerted")
    with Tab(server) as tab:
        tab.send("watch", session=due.id)
        tab.send("ping")
        tab.wait_for("pong")
        due.turn()
        due.wait_for_state("done")
        assert server.run("stop", "--all").returncode == 0
    return facts | {"due": due.id, "token": (server.data / "token").read_text().strip()}


def call(server, method, path, **body):
    response = server.api.request(method, f"/api/{path}", json=body or None)
    assert response.is_success, response.text
    return response.json() if response.content else None


def open_agent(server, **options):
    return FakeClaude(server, server.open("claude", **options)["id"])


def add_settings(server, receiver):
    options = {"command": "claude", "args": ["--debug"], "label": "Gateway", "color": "#123456", "models": ["team"]}
    options |= {"env": {"GATEWAY": "on"}, "permission_mode": "plan", "prompt_args": ["--task", "{prompt}"]}
    call(server, "PUT", "config/agents/gateway", base="claude", instruction_flag="--rules", **options)
    call(server, "PUT", "config/defaults/claude", env={"ANTHROPIC_API_KEY": "made-up"})
    call(server, "PUT", "config/defaults/kimi", enabled=False)
    work, spare = (call(server, "POST", "accounts", agent="claude", label=label)["id"] for label in ("Work", "Spare"))
    for account in (work, spare):
        (server.data / "accounts" / account / "login.json").write_text('{"login": "made-up"}\n')
    call(server, "PUT", "agents/gateway/account", account=spare)
    server.refresh("claude", account=work)
    call(server, "POST", "presets", label="Review", agent="claude", cwd="~/app", prompt="Review it.", **CHOICES)

    call(server, "PUT", "alerts/kinds", kinds=["blocked", "done", "error"])
    call(server, "PUT", "alerts/webhook", url=f"{receiver.url}/webhook", token="made-up-webhook-token")
    with signed_in(server, headers={"User-Agent": FIREFOX}) as browser:
        browser.put("/api/alerts/push", json=FixedKeySubscriber(f"{receiver.url}/push").subscription).raise_for_status()
    return {"secret": browser.secret, "account": work}


def add_sessions(server, receiver):
    project = call(server, "POST", "projects", folder="~/app", name="The app")["id"]
    call(server, "PATCH", "projects/home", name="Odds and ends")

    agent = open_agent(server, cwd="~/app", title="Fix the login", cols=91, rows=17, **CHOICES)
    run_turn(server, agent, "The login is fixed.")
    receiver.wait_for(2)
    call(server, "PATCH", f"canvas/nodes/{agent.id}", x=-120.5, y=340)
    upload = server.api.post(f"/api/sessions/{agent.id}/uploads", params={"name": "trace.txt"}, content=b"A trace\n")
    fork = call(server, "POST", f"sessions/{agent.id}/branch", title="Another way")["id"]

    tools = Agent(server, agent.id)
    helper = FakeClaude(server, tools.child(title="Helper").id)
    helper.fire("UserPromptSubmit")
    for text in ("Then add a test.", "Then commit."):
        call(server, "POST", f"sessions/{helper.id}/follow-ups", text=text)
    helper.fire("StopFailure", error="The model is overloaded.")
    receiver.wait_for(4)
    call(server, "POST", f"sessions/{helper.id}/seen")
    tools.call("canvas.add", kind="note", text="Written by an agent")

    parked = open_agent(server, title="Parked", account="Work")
    run_turn(server, parked, "That is all.")
    call(server, "POST", f"sessions/{parked.id}/seen")
    call(server, "POST", f"sessions/{parked.id}/park")

    shell = server.open_shell(cols=61, rows=5)["id"]
    server.type(shell, "seq 101 110; printf '\\e[31m%s\\e[m\\n' 'déjà vu'; exit 7\r")
    server.wait_for_state(shell, "exited")
    call(server, "PATCH", f"sessions/{shell}", title="Build")
    call(server, "POST", "agents/claude/sign-in", account="Spare")

    box = {"x": 2000, "y": -50, "width": 333, "height": 222}
    note = call(server, "POST", "canvas/nodes", kind="note", project=project, title="Plan", text="Draft", **box)["id"]
    call(server, "PUT", f"canvas/nodes/{note}/text", text="# Plan\n\n- It's “quoted” ✓")
    call(server, "POST", "canvas/nodes", kind="group", project=project, title="Login work", around=[note])
    server.link_nodes(agent.id, note, may_write=True)
    server.link_nodes(helper.id, agent.id)

    diff = Diff(server, agent.id, against="base")
    diff.comment("app.py", 3, "Why capitals?", end=4)
    diff.comment("app.py", 2, "This was right.", side="old")
    worktree = {"branch": "try", "base": "develop", "location": "~/trees", "copies": ["local.ini"], "set_up": "true"}
    call(server, "POST", "worktrees", agent="shell", cwd="~/app", worktree=worktree)
    ids = {"alerted": agent.id, "parked": parked.id, "fork": fork, "diff": diff.node["id"]}
    return ids | {
        "upload": upload.raise_for_status().json()["path"],
        "session_token": server.session_file(agent.id)["token"],
    }


def add_rarer_choices(server):
    """Adds the traits that Claude Code lacks: only Codex has service tiers, and only Copilot has context windows."""
    models = {"data": [{"id": "gpt", "serviceTiers": [{"id": "fast"}]}]}
    replies = "\n".join(json.dumps({"id": id, "result": result}) for id, result in {2: {}, 3: {}, 4: models}.items())
    install_python(server, "codex", f"import sys\nif 'app-server' in sys.argv: print({replies!r})\n{RECORDER}")
    install_recorder(server, "copilot")
    choices = {"codex": {"model": "gpt", "service_tier": "fast"}, "copilot": {"context_window": "long_context"}}
    for agent, chosen in choices.items():
        server.refresh(agent)
        server.wait_for_text(server.open(agent, **chosen)["id"], "ready")
        call(server, "POST", "presets", label=agent, agent=agent, cwd="~", **chosen)


def run_turn(server, agent, answer):
    """Runs one turn, with its transcript in the folder of the session's account."""
    transcript = (
        server.data / "accounts" / agent.session["account"] / "projects" / "app" / f"{agent.conversation}.jsonl"
    )
    agent.fire("UserPromptSubmit")
    records = [{"type": "user", "message": {"role": "user", "content": "Please go on."}}, reply("1", answer)]
    transcript.parent.mkdir(parents=True, exist_ok=True)
    transcript.write_text(
        "".join(f"{json.dumps(each | {'timestamp': datetime.now(UTC).isoformat()})}\n" for each in records)
    )
    agent.print(answer)
    agent.fire("Stop", last_assistant_message=answer, context_window={"context_window_size": 200_000})
    agent.wait_for(lambda session: session["status"]["state"] == "done" and session["usage"]["output_tokens"])


def add_closed_nodes(server):
    agent = open_agent(server, cwd="~/app", title="Closed too soon", cols=77, rows=11, **CHOICES)
    run_turn(server, agent, "Half of it is done.")
    call(server, "PATCH", f"canvas/nodes/{agent.id}", x=5000, y=6000)
    note = call(server, "POST", "canvas/nodes", kind="note", title="Old", text="Still wanted", x=-4000, y=-3000)
    facts = {"closed_agent": agent.session, "closed_nodes": [server.nodes()[agent.id], note]}
    call(server, "POST", "canvas/close", ids=[agent.id, note["id"]])
    return facts


def add_other_machine(server, gpu):
    wait_for_machine(server, "online")
    project = call(server, "POST", "projects", machine="gpu", folder="~/bin", name="Training")["id"]
    session = call(server, "POST", "sessions", project=project, agent="shell", cwd="~", title="Train")["id"]
    note = call(server, "POST", "canvas/nodes", kind="note", project=project, text="On the other machine")["id"]
    link = server.link_nodes(session, note, may_write=True)
    gpu.connect_api().hook(session, {"state": "working", "message": "Epoch 3"})
    server.wait_for_state(session, "working")
    wait_until(lambda: link in call(server, "GET", "links")["links"])
