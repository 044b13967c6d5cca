"""Paging through a transcript that is large, broken or growing."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termyard.agents.backends.claude.transcript import PAGER
from termyard.agents.transcripts.entries import MAX_TEXT_LENGTH, MAX_TOOL_TEXT_LENGTH
from termyard.agents.transcripts.jsonl import MAX_SEARCH_BYTES
from termyard.agents.transcripts.pages import MAX_PAGE_LENGTH, PageQuery
from termyard.agents.transcripts.tail import MAX_RECORD_BYTES
from tests.support.claude_records import call, message, prompt, record, result


class TranscriptFile:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "projects" / "home" / "abc.jsonl"
        self.path.parent.mkdir(parents=True)
        self.path.touch()

    def write(self, *records):
        with self.path.open("ab") as file:
            file.writelines(each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n" for each in records)

    def read(self, limit=50, **query):
        return PAGER.read(self.folder, "abc", PageQuery(limit, **query))

    def pages(self, limit=50):
        """The newest first."""
        yield (page := self.read(limit))
        while page.earlier:
            yield (page := self.read(limit, before=page.earlier))

    def all(self, limit=50):
        return [each for page in reversed(list(self.pages(limit))) for each in page.entries]


@pytest.fixture
def transcript(tmp_path):
    return TranscriptFile(tmp_path)


def texts(entries):
    return [each.text for each in entries]


@given(st.lists(st.sampled_from(["say", "call", "end", "noise"]), max_size=25), st.integers(1, 5), st.integers(20, 900))
def test_pages_and_later_updates_add_up_to_the_whole_transcript(tmp_path_factory, steps, limit, bytes_at_once):
    records, running, expected = [], [], {}
    for name, step in ((f"n{number}", step) for number, step in enumerate(steps)):
        if step == "say":
            records.append(message(name, uuid=name))
            expected[name] = None
        elif step == "call":
            records.append(call(name, command="make"))
            running.append(name)
            expected[name] = "pending"
        elif step == "end" and running:
            expected[ended := running.pop(0)] = "done"
            records.append(result(ended, "made"))
        else:
            records.append(record("unheard-of"))
    transcript, content = (
        TranscriptFile(tmp_path_factory.mktemp("book")),
        "".join(f"{json.dumps(each)}\n" for each in records).encode(),
    )

    followed, page = {}, transcript.read()
    for start in range(0, len(content), bytes_at_once):
        transcript.write(content[start : start + bytes_at_once])
        page = transcript.read(after=page.newer)
        assert page.continues
        followed |= {each.id: each for each in page.entries}

    assert [(each.id, each.tool and each.tool.state) for each in transcript.all(limit)] == list(expected.items())
    assert list(followed.values()) == transcript.all(limit)
    assert transcript.read(after=page.newer).entries == []


def test_broken_and_overlong_records_are_skipped(transcript):
    odd = [b"\xff\xfe\n", b"[]\n", b"null\n", b"[" * 100_000 + b"\n", record("user"), record("assistant", message=3)]
    transcript.write(prompt("first"), *odd, message("x" * MAX_RECORD_BYTES), message("half \ud83d"), b'{"type": "us')
    assert texts(transcript.all()) == ["first", "half ?"]


def test_a_huge_file_is_read_in_bounded_steps_and_little_memory(transcript):
    transcript.write(prompt("first"))
    with transcript.path.open("r+b") as file:
        file.truncate(size := 200 * 1024 * 1024)
    transcript.write(b"\n", message("last"))
    tracemalloc.start()
    pages = list(transcript.pages())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [texts(page.entries) for page in pages if page.entries] == [["last"], ["first"]]
    assert len(pages) >= size // (MAX_SEARCH_BYTES + MAX_RECORD_BYTES)
    assert peak < 1024 * 1024


def test_long_texts_keep_both_ends_and_fill_a_page_sooner(transcript):
    long = f"start {'x' * MAX_TEXT_LENGTH} end"
    transcript.write(*(message(long) for _ in range(12)), call("a", command=long), result("a", long))
    *messages, last = transcript.read().entries
    assert len(messages) == MAX_PAGE_LENGTH // MAX_TEXT_LENGTH
    for text in (messages[0].text, last.tool.input, last.tool.result):
        assert (text[:5], text[-3:], "characters left out]" in text) == ("start", "end", True)
    assert len(last.tool.result) < MAX_TOOL_TEXT_LENGTH + 50
    assert len(transcript.all()) == 13


def test_a_reader_that_cannot_catch_up_gets_the_newest_page(transcript):
    transcript.write(prompt("old"))
    place = transcript.read().newer
    transcript.write(*map(message, "abc"))
    page = transcript.read(2, after=place)
    assert (texts(page.entries), page.continues) == (["b", "c"], False)

    (draft := transcript.path.with_suffix(".new")).write_text(f"{json.dumps(prompt('written anew ' * 500))}\n")
    draft.replace(transcript.path)
    assert not transcript.read(after=page.newer).continues


@pytest.mark.parametrize("id", ["../home/abc", "*", "other"])
def test_only_the_conversations_own_file_is_read(transcript, id):
    assert PAGER.read(transcript.folder, id, PageQuery(1)) is None
