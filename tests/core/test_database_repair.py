"""The database when its file, or a row in it, is damaged or deleted."""

import asyncio
import os
import random
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from unittest.mock import Mock

import pytest

from termyard.core.health import Health
from termyard.model.errors import Conflict, Unavailable
from termyard.store import database as module
from termyard.store.database import Database, Row
from tests.support.loop import run_async
from tests.support.wait import wait_until

PAGE = 4096


class Note(Row):
    text: str


class Key(Row):
    access_fields = ("opens",)

    opens: str
    label: str = ""


class Store:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "termyard.db"
        self.claim = lambda: folder.mkdir(exist_ok=True)
        self.claim()

    @asynccontextmanager
    async def open(self):
        self.health = Health(Mock())
        async with Database(self.path, {Note: "notes", Key: "keys"}, self.health, self.claim).open() as self.database:
            await self.database.finish_start()
            yield self.database.table(Note)

    def save(self, **texts):
        async def save():
            async with self.open() as notes:
                await self.database.commit(*(notes.saving(id, Note(text=text)) for id, text in texts.items()))

        run_async(save())

    def read(self):
        async def read():
            async with self.open() as notes:
                return {id: note.text for id, note in (await notes.load()).items()}

        return run_async(read())

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute(statement, values)

    @property
    def said(self):
        return " ".join(f"{each.message} {each.remedy}" for each in self.health.notices)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "my données")


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


DAMAGE = {
    "emptied": lambda store: os.truncate(store.path, 0),
    "cut short": lambda store: os.truncate(store.path, 3 * PAGE + 100),
    "other text": lambda store: store.path.write_text("my notes " * 100),
    "zeroed page": lambda store: overwrite(store.path, 2 * PAGE, bytes(PAGE)),
    "wild version": lambda store: overwrite(store.path, 60, b"A"),
    "renamed column": lambda store: store.execute("ALTER TABLE notes RENAME document TO dokument"),
    "dropped table": lambda store: store.execute("DROP TABLE nodes"),
}


def test_a_new_or_sound_database_has_no_notice(store):
    store.save(a="kept")
    assert store.said == ""
    assert (store.read(), store.said) == ({"a": "kept"}, "")
    assert {file.name for file in store.folder.rglob("*")} == {"termyard.db", "backups", "1.db"}
    assert {file.stat().st_mode & 0o077 for file in store.folder.rglob("*")} == {0}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_kept_and_its_backup_restored(store, damage):
    store.save(b="first", a="second")
    DAMAGE[damage](store)
    damaged = store.path.read_bytes()

    assert list(store.read().items()) == [("b", "first"), ("a", "second")]

    (kept,) = store.folder.glob("damaged/*/termyard.db")
    assert (kept.read_bytes(), store.database.is_outdated) == (damaged, True)
    assert "restored the backup" in store.said
    assert str(kept.parent) in store.said
    assert (len(store.read()), store.said) == (2, "")


def test_a_missing_file_is_restored(store):
    store.save(a="kept")
    store.path.unlink()
    assert (store.read(), "it is missing" in store.said) == ({"a": "kept"}, True)


@pytest.mark.parametrize("seed", range(25))
def test_no_random_damage_stops_the_database_from_working(store, seed):
    chance = random.Random(seed)
    store.save(**{f"note{number}": "x" * chance.randrange(3000) for number in range(20)})
    if seed % 2:
        shutil.rmtree(store.folder / "backups")
    for _ in range(5):
        page = chance.choice([0, chance.randrange(store.path.stat().st_size // PAGE)])
        overwrite(store.path, page * PAGE + chance.randrange(100, PAGE - 50), chance.randbytes(50))

    store.save(new="stored")

    found = store.read()
    assert found["new"] == "stored"
    # Damage inside one row's text can't be noticed, unless it breaks the JSON. Then that row is set aside.
    assert seed % 2 or len(found) >= 21 - 5


def test_a_damaged_backup_gives_way_to_that_of_an_earlier_day(store):
    for day in range(1, 5):
        if day > 1:
            os.utime(store.folder / "backups/1.db", (day * 86400,) * 2)
        store.save(day=str(day))
    assert sorted(file.name for file in (store.folder / "backups").iterdir()) == ["1.db", "2.db", "3.db"]
    for file in (store.path, store.folder / "backups/1.db"):
        os.truncate(file, PAGE)
    assert store.read()["day"] == "3"
    assert {file.name for file in store.folder.glob("damaged/*/*")} == {"termyard.db", "1.db"}


def test_no_backup_gives_back_access_that_has_been_taken_away(store):
    async def change(*writes):
        async with store.open():
            keys = store.database.table(Key)
            await store.database.commit(
                *(keys.saving(id, Key(opens=to)) if to else keys.deleting(id) for id, to in writes)
            )
            return {id: key.opens for id, key in (await keys.load()).items()}

    run_async(change(("revoked", "all"), ("narrowed", "all")))
    os.utime(store.folder / "backups/1.db", (0, 0))
    run_async(change(("revoked", None), ("narrowed", "little")))
    for file in (store.path, store.folder / "backups/1.db"):
        os.truncate(file, PAGE)
    assert (run_async(change()), "1970" in store.said or "1969" in store.said) == ({"narrowed": "little"}, True)


def test_a_backup_that_is_in_use_stays_unless_it_would_give_access_back(store):
    async def work():
        async with store.open():
            await store.database.table(Key).save("a", Key(opens="all"))
        async with store.open():
            keys = store.database.table(Key)
            with closing(sqlite3.connect(backup := store.folder / "backups/1.db")) as reader:
                reader.execute("BEGIN EXCLUSIVE")
                await store.database.commit(keys.deleting("a"), keys.saving("a", Key(opens="all", label="Mine")))
                assert backup.exists()
                await keys.delete("a")
                assert (backup.exists(), len(list(store.folder.glob("damaged/*/1.db")))) == (False, 1)

    run_async(work())


def test_a_backup_that_is_copied_into_place_counts_as_outdated_once_and_can_be_undone(store):
    store.save(a="old")
    older = (store.folder / "backups/1.db").read_bytes()
    store.save(a="new")
    store.path.write_bytes(older)
    assert (store.read(), store.database.is_outdated) == ({"a": "old"}, True)
    assert b"new" in (store.folder / "backups/2.db").read_bytes()
    assert (store.read(), store.database.is_outdated) == ({"a": "old"}, False)


def test_a_database_may_be_a_link(store, tmp_path):
    store.save(a="kept")
    store.path.symlink_to(store.path.rename(tmp_path / "elsewhere.db"))
    store.save(b="stored")
    assert (store.read().keys(), store.said, store.path.is_symlink()) == ({"a", "b"}, "", True)


def test_a_file_that_is_emptied_while_it_cannot_be_written_is_written_from_memory(store):
    store.save(a="kept")

    async def work():
        with closing(sqlite3.connect(store.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            async with store.open() as notes:
                other.close()
                os.truncate(store.path, 0)
                await notes.save("b", Note(text="stored"))

    run_async(work())
    assert store.read().keys() == {"a", "b"}


def test_a_deleted_backup_is_made_again(store):
    async def work():
        async with store.open():
            shutil.rmtree(store.folder / "backups")
            assert not store.database.is_in_place()
            await store.database.put_in_place()
            assert (store.folder / "backups/1.db").exists()

    run_async(work())


def test_without_a_backup_the_rows_on_both_sides_of_the_damage_are_salvaged(store):
    texts = {f"note{number}": f"<{number}>" + "x" * 1000 for number in range(30)}
    store.save(**texts)
    shutil.rmtree(store.folder / "backups")
    page = store.path.read_bytes().rindex(b"<15>") // PAGE
    overwrite(store.path, page * PAGE, bytes(PAGE))

    found = store.read()

    assert found.items() <= texts.items()
    assert (len(found) >= 26, "note15" in found, "no backup" in store.said) == (True, False, True)


@pytest.mark.parametrize(
    "fault",
    [
        DAMAGE["emptied"],
        DAMAGE["cut short"],
        DAMAGE["other text"],
        lambda store: store.path.unlink(),
        lambda store: (store.folder / "termyard.db-wal").unlink(),
        lambda store: os.truncate(store.folder / "termyard.db-wal", 0),
        lambda store: shutil.rmtree(store.folder),
        lambda store: store.folder.rename(store.folder.with_name("moved")),
    ],
    ids=[
        "emptied",
        "cut short",
        "other text",
        "deleted",
        "log deleted",
        "log emptied",
        "folder deleted",
        "folder moved",
    ],
)
def test_nothing_is_lost_if_the_file_goes_while_it_is_open(store, tmp_path, fault):
    store.save(old="backed up", gone="deleted later")

    async def work():
        async with store.open() as notes:
            await store.database.commit(notes.saving("recent", Note(text="not backed up")), notes.deleting("gone"))
            fault(store)
            await notes.save("new", Note(text="acknowledged"))
            # The copy is what a crash would leave.
            shutil.copytree(store.folder, tmp_path / "crashed", ignore=shutil.ignore_patterns("backups"))

    run_async(work())
    assert ("nothing is lost" in store.said or "whole" in store.said, store.database.is_outdated) == (True, False)
    assert Store(tmp_path / "crashed").read().keys() == store.read().keys() == {"old", "recent", "new"}


def test_a_write_is_refused_for_good_if_the_folder_has_become_another_servers(store):
    async def work():
        async with store.open() as notes:
            shutil.rmtree(store.folder)
            await store.database.put_in_place()
            store.path.unlink()
            claim.side_effect = Conflict("Another server has it.")
            with pytest.raises(Conflict):
                await notes.save("refused", Note(text=""))
            assert (store.path.exists(), "Another server" in store.said) == (False, True)
            claim.side_effect = None

    claim = store.claim = Mock(wraps=store.claim)
    run_async(work())
    assert store.read() == {}


def test_a_file_that_cannot_be_read_is_left_alone_while_its_backup_stands_in(store):
    store.save(a="kept")
    store.path.unlink()
    store.path.mkdir()

    async def work():
        async with store.open() as notes:
            assert (await notes.load()).keys() == {"a"}
            with pytest.raises(Unavailable, match="can't be read"):
                await notes.save("b", Note(text="refused"))

    run_async(work())
    assert store.path.is_dir()


def test_a_backup_follows_a_change_while_the_database_is_open(store, monkeypatch):
    monkeypatch.setattr(module, "BACKUP_SECONDS", 0)
    monkeypatch.setattr(module, "BACKUP_BYTES_A_SECOND", 1e12)

    async def work():
        async with store.open() as notes:
            await notes.save("a", Note(text="backed up"))
            await asyncio.to_thread(wait_until, lambda: b"backed up" in (store.folder / "backups/1.db").read_bytes())

    run_async(work())


@pytest.mark.parametrize("document", ["{", '{"text": 1}', "[]", b"\xff\x00", ""])
def test_a_row_that_cannot_be_read_is_set_aside_and_comes_back_when_it_is_corrected(store, document):
    store.save(good="kept", **{"/my/bad": "lost"})
    store.execute("UPDATE notes SET document = CAST(? AS TEXT) WHERE id = '/my/bad'", document)

    assert (store.read(), "'/my/bad' in notes" in store.said) == ({"good": "kept"}, True)
    assert (store.read(), store.said) == ({"good": "kept"}, "")

    (file,) = store.folder.glob("damaged/rows/*")
    header, _, kept = file.read_bytes().partition(b"\n")
    assert kept == os.fsencode(document)
    file.write_text(f'{header.decode()}\r\n{{"text": "corrigé"}}\r\n', encoding="utf-8-sig")
    assert (store.read()["/my/bad"], file.exists()) == ("corrigé", False)
