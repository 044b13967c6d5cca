"""Finding input boxes, recognising commands and reading key bindings."""

import os

import pytest

from termyard.agents.backends.claude.input import INPUT as CLAUDE
from termyard.agents.backends.codex.input import INPUT as CODEX
from termyard.agents.backends.copilot.input import INPUT as COPILOT
from termyard.agents.backends.gemini.input import INPUT as GEMINI
from termyard.agents.input_box import BoxContent, OtherView, ScreenRows, encode_first_binding
from termyard.features.input.prompt import Prompt
from termyard.host.emulator import Emulator
from termyard.host.screens import render_snapshot

RULE = "─" * 20


@pytest.mark.parametrize("text", ["!ls -l", "! git status", "!./run.sh", "!A=1 nothing", "!cd x && y", "!ls|wc"])
def test_a_shell_command_names_a_program(text):
    assert Prompt(text).is_shell_command(os.getpid())


@pytest.mark.parametrize("text", ["!", "![a](b.png)", "!important now", "!!! stop", "!= is wrong", " !ls", "ls"])
def test_other_text_is_not_a_shell_command(text):
    assert not Prompt(text).is_shell_command(os.getpid())


@pytest.mark.parametrize(
    ("text", "name"),
    [("/model", "/model"), ("/a:b-c now", "/a:b-c"), ("/tmp/x", None), ("// note", None), (" /help", None)],
)
def test_a_slash_command_is_one_word_at_the_very_start(text, name):
    assert Prompt(text).slash_command == name


@pytest.mark.parametrize(
    ("shown", "is_it"),
    [
        ("Run the\ntests, twice", True),
        ("the tests,\ntwice", True),
        ("[Pasted text #1 +3 lines]", True),
        ("Run", False),
        ("xRun the tests, twice", False),
        ("draft [Pasted text #1]", False),
        ("", False),
    ],
)
def test_a_box_shows_the_text_and_nothing_else(shown, is_it):
    assert Prompt("Run the tests, twice").is_shown_in(BoxContent(shown), CLAUDE) is is_it


@pytest.mark.parametrize(("shown", "is_it"), [("!touch a chart.py", True), ("!touch", False), ("!rm; touch a", False)])
def test_a_shell_command_may_have_a_suggestion_behind_it(shown, is_it):
    assert Prompt("!touch a").is_shown_in(BoxContent(shown, is_shell=True), CLAUDE) is is_it


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["Enter"], "\r"),
        (["cmd+enter", "ctrl-enter"], "\x1b[13;5u"),
        (["ctrl+x enter"], "\x18\r"),
        (["meta+s"], "\x1bs"),
        (["f13", "s", ""], None),
    ],
)
def test_the_first_key_that_a_terminal_can_send_is_taken(names, keys):
    assert encode_first_binding(names) == keys


def test_hand_edited_key_bindings_are_read(tmp_path):
    bindings = (
        '[ // mine\r\n{"command": "input.newline", "key": "Enter"}, {"command": "input.submit", "key": "alt+s"},]'
    )
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini" / "keybindings.json").write_text(bindings, "utf-8-sig")
    (tmp_path / "keybindings.json").write_text('{"bindings": [{"context": "Chat", "bindings": {"enter": null}}]}')
    assert (GEMINI.find_submit_key(tmp_path), CLAUDE.find_submit_key(tmp_path)) == ("\x1bs", "\x18\r")


@pytest.mark.parametrize(
    ("style", "hint"),
    [*((dim, "run the tests") for dim in ("2", "38;2;150;150;150", "90", "38;5;244")), ("0", ""), ("34", "")],
)
def test_only_dim_text_behind_the_cursor_is_a_hint(style, hint):
    quiet = dict.fromkeys(("on_reply", "on_report", "on_title"), lambda _: None)
    emulator = Emulator(40, 3, foreground=(255, 255, 255), background=(0, 0, 0), **quiet)
    emulator.feed(f"\r\n❯ \x1b[7mr\x1b[0;{style}mun the tests\x1b[2;3H".encode())
    assert (emulator.cursor(), emulator.hint()) == ((2, 1), hint)
    emulator.close()


def found_on(input, *rows, cursor):
    shown = render_snapshot(("\r\n".join(rows) + f"\x1b[{cursor}H").encode(), 40, 9)
    return input.read(ScreenRows.of(shown))


@pytest.mark.parametrize("top", ["── A long name ─", " A longer nam… ─"])
def test_claudes_box_is_found_under_a_name_that_fills_its_rule(top):
    assert found_on(CLAUDE, top, "❯\xa0", RULE, cursor="2;3") == BoxContent()


@pytest.mark.parametrize(
    ("input", "rows", "found"),
    [
        (CLAUDE, ["─── ↑ 6 more ───", "  one", "  two"], BoxContent("one\ntwo")),
        (CLAUDE, [RULE, "  ❯ 1. Opus", "  enter to save"], OtherView()),
        (GEMINI, [" > one", "   two", "▀▀▀", " workspace"], BoxContent("one\ntwo")),
        (GEMINI, ["   one", "   two", "▀▀▀", " workspace"], BoxContent("one\ntwo")),
        (GEMINI, ["   one", "   two", "╰───╯"], OtherView()),
        (COPILOT, ["╻▄▄▄", "┃ one", "┃ two"], BoxContent("one\ntwo")),
        (COPILOT, ["menu", "┃ one", "┃ two"], OtherView()),
    ],
)
def test_a_box_is_found_that_is_taller_than_its_terminal(input, rows, found):
    assert found_on(input, *rows, cursor="2;7") == found


def test_a_suggestion_that_starts_with_a_wide_letter_is_not_a_draft():
    assert found_on(CLAUDE, RULE, "❯\xa0\x1b[7m运\x1b[0;2m行 tests\x1b[m", RULE, cursor="2;3") == BoxContent()


@pytest.mark.parametrize(
    ("rows", "found"),
    [(["my draft"], BoxContent("my draft")), (["  Type your message or", "   @path/to/file"], BoxContent())],
)
def test_grey_text_in_geminis_box_is_a_draft_unless_it_is_the_placeholder(rows, found):
    assert found_on(GEMINI, "▄▄▄", f" > \x1b[38;2;174;172;166m{rows[0]}", *rows[1:], "▀▀▀", cursor="2;4") == found


@pytest.mark.parametrize(
    ("input", "rows", "found"),
    [
        (CLAUDE, [RULE, '❯\xa0Try "fix it"', RULE, "  ? for shortcuts"], BoxContent()),
        (CLAUDE, [RULE, "❯\xa0one", "  two", RULE], BoxContent("one\ntwo")),
        (CLAUDE, [RULE, "  ❯ 1. Opus", "  enter to save"], OtherView()),
        (CODEX, ["› earlier", "", "› Ask Codex to do anything", "", "  model"], BoxContent()),
        (CODEX, ["› Ask Codex to do anything", "", "  Browsing transcript"], OtherView()),
        (GEMINI, ["▄▄▄", " >   Type your message or @path/to/file", "▀▀▀", " workspace"], BoxContent()),
    ],
)
def test_a_box_is_found_on_the_screen_of_a_host_that_reports_no_cursor(input, rows, found):
    assert input.read(ScreenRows(tuple(rows))) == found


def test_an_earlier_prompt_is_not_taken_for_geminis_box_while_that_is_redrawn():
    prompt = ("▄" * 20, " > Run the tests", "▀" * 20)
    assert GEMINI.read(ScreenRows(prompt)) == BoxContent("Run the tests")
    assert GEMINI.read(ScreenRows((*prompt, "", "✦ They pass."))) == OtherView()
