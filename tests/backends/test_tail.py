"""Following a transcript as it grows."""

import json

import pytest

from termyard.agents.backends.claude.transcript import TRANSCRIPTS
from termyard.agents.transcripts import tail
from termyard.agents.transcripts.tail import TranscriptTail
from termyard.status.tracked import NEVER
from tests.support.fake_claude import reply


@pytest.fixture
def file(tmp_path):
    (tmp_path / "projects" / "home").mkdir(parents=True)
    return tmp_path / "projects" / "home" / "id.jsonl"


def line(id, text):
    return json.dumps(reply(id, text), ensure_ascii=False).encode() + b"\n"


def append(file, content):
    with file.open("ab") as opened:
        opened.write(content)


def test_a_partly_written_record_counts_once_it_is_complete(tmp_path, file):
    reader, content = TranscriptTail(TRANSCRIPTS, tmp_path, "id", NEVER), line("a", "Café ☕")
    assert not list(reader.read())
    for byte in content[:-1]:
        append(file, bytes([byte]))
        assert not list(reader.read())
    append(file, b"\n")
    assert reader.read().summary.last_message == "Café ☕"
    assert not list(reader.read())


def test_broken_and_overlong_records_are_skipped(tmp_path, file, monkeypatch):
    monkeypatch.setattr(tail, "MAX_RECORD_BYTES", 1000)
    file.write_bytes(line("a", "x" * 5000) + b"\xff\n[1]\n{\n" + line("b", "Sound"))
    summary = TranscriptTail(TRANSCRIPTS, tmp_path, "id", NEVER).read().summary
    assert (summary.last_message, summary.usage.output_tokens) == ("Sound", 10)


def test_a_replaced_transcript_is_counted_from_the_start(tmp_path, file):
    reader = TranscriptTail(TRANSCRIPTS, tmp_path, "id", NEVER)
    file.write_bytes(line("a", "One") + line("b", "Two"))
    assert reader.read().summary.usage.output_tokens == 20
    file.write_bytes(line("c", "New"))
    assert [each.usage.output_tokens for each in (*reader.read(), *reader.read())] == [10]


@pytest.mark.parametrize("id", ["../../../outside", "*", "i?"])
def test_an_id_cannot_reach_another_file(tmp_path, id):
    (tmp_path / "cli" / "projects" / "home").mkdir(parents=True)
    for path in (tmp_path / "outside.jsonl", tmp_path / "cli" / "projects" / "home" / "id.jsonl"):
        path.write_bytes(line("a", "Not ours"))
    assert not list(TranscriptTail(TRANSCRIPTS, tmp_path / "cli", id, NEVER).read())
