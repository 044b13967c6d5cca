"""The database's format changes only on purpose, and a migration leaves no stored field behind."""

import json
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from termyard.composition import standard_product
from termyard.features.canvas.trash import TrashRow
from termyard.store.database import Database
from tests.release.releases import KEPT, RELEASES
from tests.release.stored import DUMP
from tests.release.stored_format import LISTING, listing
from tests.support.loop import run_async

SESSION = "333d6c5a45fd"


def migrated(folder, version, *statements):
    """Returns each table's documents by id, after the statements and then the migrations have run."""
    with closing(sqlite3.connect(path := folder / "termyard.db")) as database:
        database.executescript(";".join([(KEPT / version / DUMP).read_text(), *statements]))

    async def read():
        tables = standard_product().tables
        async with Database(path, tables, Mock(), Mock()).open() as database:
            return {name: dict(await database.query(f"SELECT * FROM {name}")) for name in tables.values()}

    return run_async(read())


def test_the_stored_format_is_the_one_that_is_listed():
    assert listing() == LISTING.read_text(), (
        "A stored field has changed. Unless it is new and has a default, add a migration. "
        "Then run `python -m tests.release.stored_format`."
    )


@pytest.mark.parametrize("version", RELEASES)
def test_every_field_that_a_release_has_stored_has_its_place_in_a_row(version, tmp_path):
    tables = migrated(tmp_path, version)
    assert tables["sessions"]
    for row, name in standard_product().tables.items():
        for document in tables[name].values():
            row.model_validate_json(document, extra="forbid")


def test_what_features_kept_in_a_sessions_row_moves_to_their_own_tables(tmp_path):
    consent = {"id": "c", "summary": "Start", "detail": "", "operation": "session.open", "input": {"cwd": "/"}}
    run = {
        "speaker": 7,
        "spoken_for": "own",
        "strangers": ["nested"],
        "asides": ["side"],
        "is_silent": True,
        "prompted_at": "2026-01-01T00:00:00Z",
        "has_stood_still": True,
        "guest_process": 8,
        "guest_backend": "codex",
        "consents": [consent],
        "handover": {"state": "needs-setup", "remedy": "Do this."},
    }
    patch = json.dumps({"founder": "first", "run": run})
    tables = migrated(tmp_path, "0.1.0", f"UPDATE sessions SET document = json_patch(document, '{patch}')")
    session, sources, input, consents, tools = (
        json.loads(tables[name][SESSION])
        for name in ("sessions", "status_sources", "input_states", "consents", "tool_connections")
    )

    assert session["root_session"] == "first"
    assert session["run"].items() >= {"foreground_pid": 8, "foreground_backend": "codex"}.items()
    assert sources == {
        "hook_pid": 7,
        "hook_conversation": "own",
        "ignored_conversations": ["nested"],
        "side_conversations": ["side"],
        "hooks_are_silent": True,
    }
    assert input == {"prompted_at": run["prompted_at"], "screen_has_settled": True}
    assert (consents, tools) == ({"consents": [consent]}, run["handover"])


@pytest.mark.parametrize("document", ["{", "[]", '{"x": NaN}', '{"record": "text", "run": 1}'])
def test_a_bad_row_stops_no_migration(tmp_path, document):
    whole = migrated(tmp_path, "0.1.0")
    (other := tmp_path / "other").mkdir()
    names = ("sessions", "nodes", "closed_nodes", "projects", "links")
    tables = migrated(other, "0.1.0", *(f"INSERT INTO {name} VALUES ('{name}', '{document}')" for name in names))
    assert all(rows.items() <= tables[name].items() for name, rows in whole.items())


def test_the_database_is_backed_up_before_it_is_migrated(tmp_path):
    migrated(tmp_path, "0.1.0")
    with closing(sqlite3.connect(tmp_path / "backups/2.db")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (8,)


def test_a_row_that_was_set_aside_before_a_migration_is_migrated_when_it_is_corrected(tmp_path):
    migrated(tmp_path, "0.1.0", "UPDATE closed_nodes SET document = document || 'oops'")
    files = list(tmp_path.glob("damaged/rows/*"))
    for file in files:
        file.write_text(file.read_text().removesuffix("oops"))

    async def read():
        async with Database(tmp_path / "termyard.db", standard_product().tables, Mock(), Mock()).open() as database:
            return await database.table(TrashRow).load()

    assert len(run_async(read())) == len(files) > 0


def test_rows_that_a_crash_between_two_writes_left_behind_are_removed(tmp_path):
    whole = migrated(tmp_path, "0.1.0")
    (other := tmp_path / "other").mkdir()
    tables = migrated(
        other,
        "0.1.0",
        f"INSERT INTO nodes SELECT 'gone', document FROM nodes WHERE id = '{SESSION}'",
        f"INSERT INTO closed_nodes SELECT '{SESSION}', document FROM closed_nodes LIMIT 1",
        "INSERT INTO links SELECT 'stale', json_set(document, '$.target', 'gone') FROM links LIMIT 1",
    )
    assert tables == whole
