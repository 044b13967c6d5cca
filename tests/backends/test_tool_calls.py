"""The detail, notes and diff shown for a tool call."""

import json
import os

import pytest

from termyard.agents.backends.claude.hooks import describe_scope, session_rules
from termyard.agents.backends.codex.hooks import edits_of
from termyard.agents.diffs import diff_of
from termyard.agents.tool_calls import ToolCall


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "my é.txt").write_text("one\ntwo\none\n")
    return path


def shown(tool, folder=None, **arguments):
    return diff_of(ToolCall(tool, arguments).permission(folder).edits).splitlines()


def test_every_argument_that_may_matter_is_a_note():
    usual = {"command": "make", "description": "Build", "timeout": 5, "run_in_background": False}
    asked = ToolCall("Bash", usual | {"dangerouslyDisableSandbox": True, "user": "root", "workdir": ".."}).permission(
        "/a/b"
    )
    assert (asked.detail, asked.notes, asked.folder) == ("make", ("Runs outside the sandbox", 'user: "root"'), "/a")


@pytest.mark.parametrize("more", [{"env": "x" * 400}, dict.fromkeys("abcdefghi", 1)])
def test_a_call_with_too_many_notes_shows_all_its_arguments(more):
    arguments = {"file_path": "/a", "content": "b"} | more
    asked = ToolCall("Write", arguments).permission()
    assert (json.loads(asked.detail), asked.edits) == (arguments, ())


def test_a_write_shows_what_it_replaces_under_the_full_path(file):
    lines = shown("Write", str(file.parent), file_path=file.name, content="one\n2\none")
    assert lines == [f"Overwrite {file}", "@@ -1,3 +1,3 @@", " one", "-two", "-one", "+2", "+one", lines[-1]]
    assert lines[-1] == "\\ No newline at end of file"


def test_a_write_says_what_it_cannot_show_and_where_a_link_leads(tmp_path, file):
    (binary := tmp_path / "binary").write_bytes(b"\xff\xfe")
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(file)
    assert [shown("Write", file_path=str(path), content="")[0] for path in (binary, pipe, link, tmp_path / "a\nb")] == [
        f"Overwrite {binary}, whose present content is not text",
        f"Overwrite {pipe}, which is not a plain file",
        f"Overwrite {link} (which is {file})",
        f"Create {tmp_path}/a\\nb",
    ]


def test_several_edits_show_every_place_that_they_change(file):
    edits = [{"old_string": "one", "new_string": "1", "replace_all": True}, {"old_string": "two", "new_string": "2"}]
    assert shown("MultiEdit", file_path=str(file), edits=edits)[2:] == ["-one", "-two", "-one", "+1", "+2", "+1"]


def test_an_edit_that_does_not_match_exactly_shows_its_own_texts(file):
    lines = shown("Edit", file_path=str(file), old_string="tw o", new_string="Edit /harmless\n2")
    assert lines == [f"Edit {file}", "@@", "-tw o", "+Edit /harmless", "+2"]


def test_a_small_edit_of_a_large_file_has_its_line_numbers(file):
    file.write_text("".join(f"line {number}\n" for number in range(1, 100_000)))
    lines = shown("Edit", file_path=str(file), old_string="line 50000\n", new_string="")
    assert (lines[1], lines[5], len(lines)) == ("@@ -49997,7 +49997,6 @@", "-line 50000", 9)


def test_a_patch_shows_each_file_and_one_with_a_stray_line_is_not_read(file):
    body = f"*** Delete File: {file.name}\n*** Update File: a\n*** Move to: ../b\n@@\n-x\n+y\n*** Add File: c\n+z"
    lines = diff_of(edits_of(f"*** Begin Patch\n{body}\n*** End Patch\n", str(file.parent))).splitlines()
    assert [line for line in lines if line[0].isalpha()] == [
        f"Delete {file}",
        f"Edit {file.parent}/a, and move it to {file.parent.parent}/b",
        f"Create {file.parent}/c",
    ]
    assert {"-two", "+y", "+z"} <= set(lines)
    assert edits_of(f"{body}\n *** Delete File: d", "/") == ()


def test_a_suggestion_that_cannot_be_described_is_not_offered():
    rule = {"type": "addRules", "behavior": "allow", "rules": [{"toolName": "Bash", "ruleContent": "make *"}]}
    assert describe_scope([rule]) == "commands that match make *"
    assert describe_scope([rule, {"type": "setMode", "mode": "bypassPermissions"}]) is None
    assert session_rules([rule, {"type": "setMode", "mode": "bypassPermissions"}]) == []
