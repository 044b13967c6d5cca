"""Gemini's titles, its screens at 60 columns, and its files."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from termyard.agents.backends.gemini import BACKEND
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.model.signals import (
    Asked,
    AttentionHinted,
    BackAtPrompt,
    Closed,
    DialogShown,
    Finished,
    Progressed,
    Prompted,
    StateReported,
    SubagentStarted,
)
from termyard.model.status import RequestKind, Source, State
from termyard.status.tracked import NEVER
from tests.support.signals import play

START = datetime.now(UTC) - timedelta(hours=1)
BANNER = " ▝▜▄     Gemini CLI v0.72.0\n\nTips for getting started:\n1. /help for more information\n"
find_dialog = BACKEND.screens.find_dialog


def screen(name):
    return (Path(__file__).with_name("gemini_screens") / f"{name}.txt").read_text()


@pytest.mark.parametrize(
    ("title", "fact"),
    [
        ("◇  Ready (lamp)", BackAtPrompt()),
        ("✦  Working… (lamp)", StateReported(State.WORKING)),
        ("⏲  Working… (lamp)", StateReported(State.WORKING)),
        ("✦  Reading the wick (lamp)", StateReported(State.WORKING)),
        ("✋  Action Required (lamp)", AttentionHinted()),
        ("Gemini CLI (lamp)", None),
        ("Ready (lamp)", None),
    ],
)
def test_titles_are_parsed(title, fact):
    meaning = BACKEND.titles.read(title.ljust(80))
    assert (meaning and meaning.fact) == fact


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("shell", "Shell: touch a.txt"),
        ("subagent", "Shell: touch kid.txt"),
        ("long", "Shell: touch file-number-0.txt file-number-1.txt file-number-2.txt"),
        ("tall", "Shell: ... 24 hidden (Ctrl+O) ... touch f24"),
        ("write", "WriteFile: Writing to sub/dir/new.txt"),
        ("edit", "Edit: notes.txt: one => uno"),
        ("mcp", "ping (tiny MCP Server)"),
    ],
)
def test_permission_dialogs_are_parsed(name, summary):
    dialog = find_dialog(screen(name))
    assert dialog.summary.startswith(summary)
    assert (dialog.allow, dialog.deny, dialog.is_startup) == ("1", "\x1b", False)
    assert find_dialog(screen(name).replace("● 1.", "  1.").replace("  2.", "● 2.")) == dialog


@pytest.mark.parametrize(
    ("name", "kind", "summary"),
    [
        ("question", "question", "Which colour should the lamp be?"),
        ("trust", "permission", "Do you trust this folder?"),
        ("auth", "auth", "Choose how to sign in"),
    ],
)
def test_other_dialogs_are_left_to_the_user(name, kind, summary):
    dialog = find_dialog(screen(name))
    assert (dialog.kind, dialog.summary, dialog.allow) == (kind, summary, None)


def test_a_dialog_quoted_in_the_conversation_is_ignored():
    assert find_dialog(screen("shell") + screen("prompt")) is None
    assert find_dialog(screen("trust") + screen("prompt")) is None
    assert find_dialog(screen("shell") + screen("write")) == find_dialog(screen("write"))


@pytest.mark.parametrize(
    ("above", "is_loading_history"),
    [
        ("", True),
        ("      ? for shortcuts\n", True),
        (f"{BANNER}⠋ Resuming session...\n", True),
        (f"{BANNER} > Light the lamp\n", False),
        ("✦ It is lit.\n", False),
        ("  the end of a long reply\n" * 20, False),
    ],
)
def test_history_is_loaded_once_it_shows_above_the_prompt(above, is_loading_history):
    assert BACKEND.screens.is_loading_history(above + screen("prompt")) == is_loading_history


def test_a_title_hint_opens_no_request_until_the_screen_shows_one():
    working, hinted = (StateReported(State.WORKING), Source.TITLE), (AttentionHinted(), Source.TITLE)
    shown = (DialogShown(find_dialog(screen("question"))), Source.SCREEN)
    assert play(working, hinted, (DialogShown(None), Source.SCREEN)).status.state == "working"
    assert play(working, hinted, shown).status.state == "waiting"
    assert play(working, hinted, shown, working, shown).status.state == "working"


def test_a_dialog_that_stays_on_the_screen_after_its_tool_has_ended_is_no_new_request():
    working, hinted = (StateReported(State.WORKING), Source.TITLE), (AttentionHinted(), Source.TITLE)
    shown = (DialogShown(find_dialog(screen("question"))), Source.SCREEN)
    asked = play(working, (Asked(RequestKind.QUESTION), Source.HOOK), hinted, shown)
    answered = play((Progressed(resolves="call"), Source.TRANSCRIPT), shown, tracked=asked)

    assert answered.status.request.id == asked.status.request.id
    assert play(working, tracked=answered).status.state == "working"


class Project:
    """Its files, with times in seconds. A process is named by the id of its first conversation."""

    def __init__(self, home):
        self.home, self.folder, self.log = home, home / ".gemini/tmp/lamp", []
        (self.folder / "chats").mkdir(parents=True)

    def add(self, chat, second, **record):
        with (self.folder / f"chats/session-2026-01-01T00-00-{chat}.jsonl").open("a") as file:
            print(json.dumps({"id": str(second), "timestamp": time_at(second)} | record), file=file)

    def begin(self, chat, second):
        self.add(chat, second, sessionId=chat, startTime=time_at(second))
        self.add(chat, second, type="user", content=[{"text": "<session_context>\nThis is the Gemini CLI."}])

    def type(self, process, second, text):
        self.log.append({"sessionId": process, "message": text, "timestamp": time_at(second)})
        (self.folder / "logs.json").write_text(json.dumps(self.log))

    def prompt(self, process, chat, second, text):
        self.type(process, second, text)
        self.add(chat, second + 0.1, type="user", content=[{"text": text}])

    def reply(self, chat, second, text="", **more):
        self.add(chat, second, type="gemini", model="own", content=text, tokens={"input": 100, "output": 10}, **more)

    def clear(self, process, chat, second):
        self.type(process, second, "/clear")
        self.begin(chat, second + 0.05)

    def read(self, chat):
        return TranscriptTail(BACKEND.transcripts, self.home, chat, NEVER).read()

    def facts(self, chat):
        return [each.fact for each in self.read(chat).facts]

    def next_of(self, chat):
        switch = self.read(chat).switch
        return switch and (switch.conversation_id or "cleared")


def time_at(second):
    return (START + timedelta(seconds=second)).isoformat()


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    for process in "ab":
        project.begin(process, 0)
        project.prompt(process, process, 1, f"Hello {process}")
    return project


def test_a_reply_with_a_call_does_not_end_the_turn_and_counts_once(project):
    assert project.facts("a") == [Prompted()]
    call = {"id": "c", "name": "invoke_agent", "args": {"prompt": "Count"}, "timestamp": time_at(2)}
    project.reply("a", 2)
    project.reply("a", 2, toolCalls=[call | {"status": "scheduled"}])
    assert project.facts("a") == [SubagentStarted("c"), Progressed()]

    project.reply("a", 2, toolCalls=[call | {"status": "error"}])
    project.reply("a", 3, "No ships.")
    assert project.facts("a")[2:] == [Closed("c"), Finished(State.DONE)]
    summary = project.read("a").summary
    assert (summary.last_message, summary.usage.output_tokens, summary.usage.context_window) == ("No ships.", 20, None)


def test_a_failure_has_the_clis_error_message(project):
    project.add("a", 2, type="error", content='[API Error: {"error":{"code":400,"message":"No oil"}}]')
    (ending,) = project.read("a").facts
    assert (ending.fact, ending.detail) == (Finished(State.ERROR), "API Error: No oil")


@pytest.mark.parametrize("clock_step", [0, -600])
def test_a_rejected_reply_is_not_taken_for_a_blocked_prompt(project, clock_step):
    project.reply("a", 2, "Lit.")
    project.add("a", 3, type="warning", content="Agent execution blocked: Try again")
    project.type("a", 4 + clock_step, "My password")
    project.add("a", 5 + clock_step, type="warning", content="Agent execution blocked: No secrets")
    news = project.read("a")
    assert [(each.prompt, each.blocked) for each in news.prompts] == [("My password", "No secrets"), ("Hello a", None)]
    assert (news.facts[-1].fact, news.facts[-1].detail[-10:]) == (Finished(State.ERROR), "No secrets")


def test_records_between_turns_neither_start_nor_fail_one(project):
    project.reply("a", 2, "Lit.")
    project.add("a", 3, type="error", content="Unknown command: /lamp")
    assert project.facts("a") == [Finished(State.DONE)]
    project.add("a", 4, type="user", content=[{"text": "I ran the following shell command:"}])
    assert Prompted() not in project.facts("a")


def test_a_clear_is_followed_by_the_next_prompt_of_the_process(project):
    project.clear("a", "a2", 10)
    project.begin("c", 10.01)
    project.prompt("c", "c", 11, "Go on")
    assert (project.next_of("a"), project.next_of("b")) == ("cleared", None)
    project.prompt("a", "a2", 12, "Go on")
    assert (project.next_of("a"), project.next_of("a2"), project.next_of("c")) == ("a2", None, None)

    project.clear("a", "a3", 20)
    project.prompt("a", "a3", 21, "Again")
    assert project.next_of("a2") == "a3"


@pytest.mark.parametrize(("cleared_at", "prompted_at"), [(-600, -590), (10, -590)], ids=["before", "after"])
def test_a_clear_is_followed_although_the_clock_is_set_back(project, cleared_at, prompted_at):
    project.clear("a", "a2", cleared_at)
    assert project.next_of("a") == "cleared"
    project.prompt("a", "a2", prompted_at, "Go on")
    assert (project.next_of("a"), project.next_of("a2"), project.next_of("b")) == ("a2", None, None)


def test_a_clear_is_followed_from_a_transcript_that_was_deleted_after_its_prompt(project):
    next(project.folder.glob("chats/*-a.jsonl")).unlink()
    project.reply("a", 2, "Hello")
    project.clear("a", "a2", 10)
    project.prompt("a", "a2", 12, "Go on")
    assert project.next_of("a") == "a2"


def test_two_processes_that_clear_and_type_the_same_prompt_are_distinguished(project):
    project.clear("a", "a2", 10)
    project.clear("b", "b2", 12)
    project.type("a", 15, "Go on")
    project.prompt("b", "b2", 15, "Go on")
    assert (project.next_of("a"), project.next_of("b")) == ("cleared", "b2")
    project.add("a2", 16, type="user", content=[{"text": "Go on"}])
    assert (project.next_of("a"), project.next_of("b")) == ("a2", "b2")


def test_two_processes_in_lockstep_get_no_id_until_they_differ(project):
    for process in "ab":
        project.clear(process, f"{process}2", 10)
        project.prompt(process, f"{process}2", 15, "Go on")
    assert (project.next_of("a"), project.next_of("b")) == ("cleared", "cleared")
    project.prompt("a", "a2", 20, "Stop")
    assert (project.next_of("a"), project.next_of("b")) == ("a2", "cleared")


@pytest.mark.parametrize("space", [" ", ""])
def test_a_heading_that_is_too_long_for_two_spaces_still_names_its_tool(space):
    tight = screen("edit").replace("Edit  notes", f"Edit{space}notes")
    assert tight != screen("edit")
    assert find_dialog(tight) == find_dialog(screen("edit"))


def test_a_command_that_is_not_drawn_yet_cannot_be_allowed():
    assert find_dialog(screen("shell").replace("│ touch a.txt", "│            ")).lacks_details
