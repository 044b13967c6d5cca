"""The rows of the manual's table of prompts. Each case puts a CLI in one state, and returns a prompt's outcome."""

import json
from contextlib import contextmanager

import psutil

from tests.agents.clis.codex import trusted_hook
from tests.agents.controls import DOWN, ENTER, ESC, Until
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Say
from tests.agents.prompts.chat import UNSENT, Chat
from tests.agents.scenarios.terminal import held, unique
from tests.agents.user_files import project
from tests.support.git import Repository
from tests.support.wait import wait_until

UP, LEFT = "\x1b[A", "\x1b[D"
FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"
# Maps each row's title to its function and the name of the fixture that the function takes.
ROWS = {}


def row(title, given="chat"):
    def register(function):
        ROWS[title] = function, given
        return function

    return register


def text_row(title, text):
    row(title)(lambda chat: chat.outcome(text))


def view_row(title, given="chat", **opened_by):
    """Adds a row for a view. `opened_by` has each CLI's keys for it, where a first key with `/` is a command."""

    @row(title, given)
    def cell(chat):
        first, *keys = opened_by[chat.agent]
        chat.command(first) if first.startswith("/") else chat.press(first)
        chat.press(*keys)
        return chat.outcome()


text_row("Ends in `\\`", "The path is C:\\temp\\")
text_row("Ends in `@car`", "explain @car")
text_row("Ends in `$name`, `#12` or `:smi`", "see #12 and :smi for $pol")
text_row("Starts with `![shot](a.png)`", "![shot](a.png) why red?")
text_row("Starts with `!important`", "!important keep the old name")
text_row("Starts with a path", "/tmp/build.log is full")
text_row("Starts with `/api`, which is no command", "/api is down")
text_row("Starts with a space and `/help`", " /help me with this")
text_row("Starts with `&`", "& then deploy it")
text_row("Is `?`", "?")
text_row("Has accents, emoji and 40 lines", "\n".join(f"{n}. Café 👩‍🔬 日本語, `x = y`" for n in range(40)))
text_row("Has 50,000 characters", " ".join(f"word{n:05}" for n in range(5000)))


@row("Is a `/command`")
def slash_command(chat):
    commands = {
        "opencode": ("/status", "Formatters"),
        "pi": ("/session", "Session Info"),
        "grok": ("/settings", "Appearance"),
    }
    command, marker = commands.get(chat.agent, ("/model", None))
    chat.command(command)
    chat.press(Until(marker or MODEL_PICKERS[chat.agent][-1]))
    chat.send(unique("Run the tests"), clear=True)
    chat.settle()
    return "Runs"


@row("Is a `!command`")
def shell_command(chat):
    made = project(chat.server) / unique("made").replace(" ", "-")
    chat.command(f"!touch {made.name}")
    wait_until(made.exists, TIMEOUT_SECONDS, lambda: chat.screen)
    assert chat.outcome() == "Delivered"
    return "Runs"


@row("Its terminal lacks the focus")
def unfocused(chat):
    chat.press(FOCUS_OUT)
    assert chat.outcome() == "Delivered"
    step = chat.begin_turn()
    assert chat.outcome("\n".join(unique("A long line") * 8 for _ in range(8)), then=step.finish.set) == "Delivered"
    assert draft(chat) == ("Delivered" if chat.agent == "pi" else "`draft`")
    assert slash_command(chat) == shell_command(chat) == "Runs"
    chat.press(FOCUS_IN)
    return "Delivered"


@row("A draft")
def draft(chat):
    chat.paste(f"My {UNSENT} words\n\nand more")
    chat.press(UP, UP)
    outcome = chat.outcome()
    if outcome == "Delivered":
        assert UNSENT in chat.screen
        chat.press("\x0b\x15\x1b[3~" * 5)
    return outcome


@row("A draft with its list of completions")
def completions(chat):
    chat.paste(f"{UNSENT} @ch")
    outcome = chat.outcome()
    if outcome == "Delivered":
        chat.press("\x15")
    return outcome


MODEL_PICKERS = {
    "claude": ("/model", Until("enter to save")),
    "codex": ("/model", Until("enter select")),
    "gemini": ("/model", Until("Remember model")),
    "copilot": ("/model", Until("Search models")),
    "opencode": ("/models", Until("Select model")),
    "pi": ("/model", Until("Enter to select")),
    "kimi": ("/model", Until("← current")),
}


@row("The model picker, with its cursor moved")
def model_picker(chat):
    command, shown = MODEL_PICKERS[chat.agent]
    chat.command(command)
    chat.press(shown, DOWN)
    outcome = chat.outcome()
    if outcome == "Delivered":
        chat.press(ESC)
        wait_until(lambda: shown not in chat.screen)
    return outcome


view_row(
    "The transcript view",
    claude=("\x0f", Until("Showing detailed")),
    codex=(ESC, ESC, Until("Browsing")),
    grok=("x", "\x7f", "\t", "\x15", "\t", Until(":prompt")),
)
view_row(
    "`/status`, or the settings",
    claude=("/status", Until("Version")),
    codex=("/keymap", Until("esc")),
    gemini=("/settings", Until("Apply To")),
    copilot=("\t", Until("r refresh")),
    opencode=("\x10", Until("Commands")),
    grok=("\x10", Until("Commands")),
    kimi=("/settings", Until("Esc cancel")),
)
view_row(
    "Help",
    claude=("/help", Until("esc to close")),
    codex=("?", Until("esc close")),
    gemini=("/help", Until("Keyboard Shortcuts")),
    copilot=("?", Until("close help")),
    opencode=("/help", Until("Help")),
    pi=("/hotkeys", Until("Run bash command")),
)
view_row(
    "A search of earlier prompts",
    claude=("\x12", Until("Filter history")),
    codex=("\x12", Until("reverse-i-search")),
    gemini=("\x12", Until("(r:)")),
    copilot=("\x12", Until("reverse-i-search")),
)
view_row(
    "Shell mode",
    claude=("!", Until("for shell mode")),
    codex=("!", Until("Shell mode")),
    gemini=("!", Until("shell mode enabled")),
    copilot=("!", Until("Execute shell")),
    opencode=("!", Until("exit shell mode")),
    grok=("!", Until("Run shell command")),
    kimi=("!", Until("shell mode")),
)
view_row(
    "The list of agents or sessions",
    "fresh_chat",
    claude=(LEFT, Until("describe a task")),
    codex=(LEFT, Until("esc back")),
    copilot=(LEFT, Until("close sidebar")),
    opencode=("/sessions", Until("Sessions")),
)
view_row("A side chat", "fresh_chat", codex=("/side", Until("Ask a follow-up")))


@row("A subagent's conversation", "fresh_chat")
def subagent(chat):
    step = held(Say("Watching"))
    chat.harness.model.script(task := unique("Keep watch"), step)
    chat.harness.model.script(prompt := unique("Delegate"), chat.controls.subagent.call(task))
    chat.send(prompt)
    wait_until(lambda: chat.harness.model.request_for(step), TIMEOUT_SECONDS)
    there, back = {
        "claude": ((Until("Nothing more"), DOWN, DOWN, Until("enter to view"), ENTER, Until("Message @")), (UP, ENTER)),
        "codex": ((Until("· Main"), "\x1b[1;3C", Until(f"› {task}")), ("\x1b[1;3D",)),
        "opencode": ((Until("view subagents"), "\x18", DOWN, Until("Parent")), ()),
    }[chat.agent]
    chat.press(*there)

    def leave():
        chat.press(*back)
        step.finish.set()

    return chat.outcome(then=leave)


@row("Esc before the first token")
def early_escape(chat):
    chat.harness.model.script(prompt := unique("Drop the tables"), step := held(Say("")))
    assert chat.post(prompt).is_success
    wait_until(lambda: chat.harness.model.request_for(step), TIMEOUT_SECONDS)
    chat.server.wait_for_state(chat.id, "working")
    if chat.agent == "grok":  # It leaves no trace of an interrupt that comes before it has drawn the turn.
        chat.press(Until("[stop]"))
    chat.press(*chat.controls.interrupt)
    chat.server.wait_for_state(chat.id, "idle")
    chat.harness.model.forget_scripts()  # A prompt that has no reply is sent again with the next.
    return chat.outcome()


@row("In a turn")
def working(chat):
    step = chat.begin_turn()
    return chat.outcome("\n".join([unique("Also this"), *(f"line {n}" for n in range(20))]), then=step.finish.set)


@row("At a permission dialog")
def permission(chat):
    made = project(chat.server) / "approved-by-accident"
    chat.begin_turn(chat.controls.permission.call(f"mkfifo {made}")).finish.set()
    chat.press(Until(chat.controls.permission.dialog))

    def deny():
        chat.harness.model.forget_scripts()  # A turn that has no reply is sent again with the next.
        request = wait_until(
            lambda: (each := chat.server.session(chat.id)["status"]["request"]) and each["answerable"] and each
        )
        body = {"request": request["id"], "decision": "deny"}
        chat.server.api.post(f"/api/sessions/{chat.id}/answer", json=body).raise_for_status()

    outcome = chat.outcome(unique("1 yes, stop that"), then=deny)
    assert not made.exists()
    return outcome


@row("Frozen", "fresh_chat")
def frozen(chat):
    main = psutil.Process(chat.server.session(chat.id)["pid"])
    processes = [main, *main.children(recursive=True)]

    def thaw():
        for process in filter(psutil.Process.is_running, processes):
            process.resume()

    try:
        for process in filter(psutil.Process.is_running, processes):
            process.suspend()
        return chat.outcome(then=thaw)
    finally:
        thaw()


@contextmanager
def configured(chat, path, content):
    """Restarts the CLI with one file of its user's changed."""
    harness, path = chat.harness, chat.server.home / path
    before = path.read_bytes() if path.exists() else None
    write(path, content(before.decode()) if callable(content) else content)
    harness.settings[path] = path.read_bytes()
    try:
        chat.server.api.post(f"/api/sessions/{chat.id}/restart").raise_for_status()
        yield
    finally:
        if before is None:
            path.unlink()
            del harness.settings[path]
        else:
            path.write_bytes(before)
            harness.settings[path] = before


def merged(**settings):
    return lambda text: json.loads(text) | settings


@row("Enter bound to a new line", "fresh_chat")
def rebound(chat):
    claude = {"context": "Chat", "bindings": {"enter": "chat:newline", "ctrl+enter": "chat:submit"}}
    gemini = [("-input.newline", "ctrl+enter"), ("input.newline", "enter"), ("input.submit", "ctrl+enter")]
    codex = '\n[tui.keymap]\ncomposer.submit = "ctrl-enter"\neditor.insert_newline = "enter"\n'
    file = {
        "claude": (".claude/keybindings.json", {"bindings": [claude]}),
        "codex": (".codex/config.toml", lambda text: text + codex),
        "gemini": (".gemini/keybindings.json", [{"command": command, "key": key} for command, key in gemini]),
        "opencode": (".config/opencode/tui.json", {"keybinds": {"input_submit": "ctrl+s", "input_newline": "return"}}),
        "pi": (".pi/agent/keybindings.json", {"tui.input.submit": "ctrl+s", "tui.input.newLine": "enter"}),
    }[chat.agent]
    with configured(chat, *file):
        return chat.outcome()


@row("Vim's normal mode", "fresh_chat")
def vim(chat):
    file = {
        "claude": (".claude/settings.json", merged(editorMode="vim")),
        "codex": (".codex/config.toml", lambda text: f"tui.vim_mode_default = true\n{text}"),
        "gemini": (
            ".gemini/settings.json",
            lambda text: merged(general=json.loads(text)["general"] | {"vimMode": True})(text),
        ),
    }[chat.agent]
    with configured(chat, *file):
        assert chat.outcome() == "Delivered"
        if chat.agent != "codex":  # It goes back to that mode by itself.
            chat.press(Until("INSERT"), ESC)
            wait_until(lambda: "INSERT]" not in chat.screen and "INSERT -" not in chat.screen)
        return chat.outcome()


REASON = "No secrets, please"
BLOCKING = {
    "opencode": f"""export const Block = async () => ({{
        "chat.message": async (_, {{ parts }}) => {{ if (JSON.stringify(parts).includes("{UNSENT}")) throw Error(); }},
    }});""",
    "pi": f"""export default (pi) =>
        pi.on("input", ({{ text }}) => ({{ action: text.includes("{UNSENT}") ? "handled" : "continue" }}));""",
}


@row("A hook of yours blocks the text", "fresh_chat")
def blocked(chat):
    """The user's hook is slower than ours, so ours has already reported the text."""
    command = f"if grep -q {UNSENT}; then sleep 1; echo '{REASON}' >&2; exit 2; fi"
    hooks = [{"hooks": [{"type": "command", "command": command}]}]
    decision = json.dumps({"decision": "block", "reason": REASON})
    copilot = [{"type": "command", "bash": f"if grep -q {UNSENT}; then sleep 1; echo '{decision}'; fi"}]
    kimi = f'[[hooks]]\nevent = "UserPromptSubmit"\ncommand = "{command}"\n'
    file = {
        "claude": (".claude/settings.json", merged(hooks={"UserPromptSubmit": hooks})),
        "codex": (".codex/config.toml", lambda text: text + trusted_hook(chat.server, "UserPromptSubmit", command)),
        "gemini": (".gemini/settings.json", merged(hooks={"BeforeAgent": hooks})),
        "copilot": (".copilot/hooks/block.json", {"version": 1, "hooks": {"userPromptSubmitted": copilot}}),
        "opencode": (".config/opencode/plugins/block.js", BLOCKING["opencode"]),
        "pi": (".pi/agent/extensions/block.ts", BLOCKING["pi"]),
        "grok": (".grok/hooks/block.json", {"hooks": {"UserPromptSubmit": hooks}}),
        "kimi": (".kimi-code/config.toml", lambda text: text + kimi),
    }[chat.agent]
    with configured(chat, *file):
        error = chat.post(f"My {UNSENT} password").json()["error"]
        assert REASON in error["message"] or chat.agent in ("codex", *BLOCKING)
        wait_until(lambda: chat.server.session(chat.id)["status"]["state"] != "working")
        if chat.agent == "grok":  # It holds the prompt, and asks what to do with it.
            chat.press(Until("Discard"), "3")
            wait_until(lambda: "Discard" not in chat.screen)
        assert chat.outcome() == "Delivered"
        if chat.agent == "claude":  # The others run the hook only as the prompt leaves their queue.
            step = chat.begin_turn()
            assert chat.post(f"My {UNSENT} password").json()["error"]["code"] == error["code"]
            assert chat.outcome(then=step.finish.set) == "Delivered"
    return f"`{error['code']}`"


def after_follow_up(chat, first, then=lambda: None):
    text = unique("Follow up")
    chat.server.api.post(f"/api/sessions/{chat.id}/follow-ups", json={"text": text}).raise_for_status()
    then()
    chat.delivered += [first, text]
    chat.settle()
    assert not next(each for each in chat.requests if each.has_prompt(first)).has_prompt(text)
    wait_until(lambda: chat.server.api.get("/api/follow-ups").json()["queues"] == [])
    return "Delivered"


@row("Starting with a launch prompt", "harness")
def starting(harness):
    chat = Chat(harness, prompt=(first := unique("First this")))
    assert after_follow_up(chat, first) == "Delivered"
    chat = Chat(harness, prompt=(first := unique("First this")))
    chat.delivered.append(first)
    outcome = chat.outcome()
    assert all(each.has_prompt(first) for each in chat.requests if each.has_prompt(chat.delivered[-1]))
    return outcome


@row("A launch prompt that starts with `![shot](a.png)`", "harness")
def launch_prompt(harness):
    for text in ["![shot](a.png) why red?", *(["/api is down"] if harness.cli.id == "claude" else [])]:
        chat = Chat(harness, prompt=text)
        chat.delivered.append(text)
        chat.settle()
    return "Delivered"


@row("Started after a failed set-up command", "started_harness")
def failed_set_up(harness):
    server, trusted = harness.server, project(harness.server)
    repository = Repository.create(server.root / "app")
    trusted.rename(server.root / "aside")  # The worktree takes its place, so that no CLI asks about trust.
    worktree = {"branch": trusted.name, "location": str(trusted.parent), "set_up": "false"}
    body = {
        "agent": harness.cli.id,
        "cwd": str(repository.path),
        "worktree": worktree,
        "prompt": (first := unique("First")),
    }
    chat = Chat(harness, server.api.post("/api/worktrees", json=body).raise_for_status().json()["id"])
    server.wait_for_state(chat.id, "waiting")
    return after_follow_up(chat, first, then=lambda: chat.press(ENTER))
