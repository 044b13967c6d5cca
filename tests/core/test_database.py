"""Transactions across tables, and the order of deferred writes."""

import asyncio
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from termyard.model.errors import Unavailable
from termyard.store.database import Database, Row
from tests.support.loop import run_async


class Apple(Row):
    size: int = 0


class Pear(Row):
    size: int = 0


@pytest.fixture
def run(tmp_path):
    """Runs a function with the open database and its two tables, and returns the rows that are then on disk."""
    path = tmp_path / "test.db"

    def run(work):
        async def with_database():
            async with Database(path, {Apple: "apples", Pear: "pears"}, Mock(), Mock()).open() as database:
                await database.query(
                    "CREATE TRIGGER t BEFORE INSERT ON pears WHEN new.id = 'bad' BEGIN SELECT raise(FAIL, 'no'); END"
                )
                await work(database, database.table(Apple), database.table(Pear))

        run_async(with_database())
        with closing(sqlite3.connect(path)) as database:
            return dict(database.execute("SELECT * FROM apples UNION SELECT * FROM pears"))

    return run


def test_a_commit_that_fails_in_one_table_changes_no_other(run):
    async def work(database, apples, pears):
        await database.commit(apples.saving("kept", Apple()), pears.saving("good", Pear()))
        with pytest.raises(Unavailable):
            await database.commit(apples.deleting("kept"), apples.saving("new", Apple()), pears.saving("bad", Pear()))

    assert run(work).keys() == {"kept", "good"}


def test_writes_that_are_deferred_together_are_stored_together_or_not_at_all(run):
    async def work(database, apples, pears):
        apples.save_soon("first", Apple())
        pears.save_soon("bad", Pear())
        await database.flush()

    assert run(work) == {}


def test_the_last_call_wins_whether_it_was_awaited_or_deferred(run):
    async def work(database, apples, pears):
        apples.save_soon("awaited", Apple(size=1))
        await apples.save("awaited", Apple(size=2))
        saves = [asyncio.create_task(apples.save(id, Apple(size=1))) for id in ("other", "deferred")]
        await asyncio.sleep(0)  # One save is now under way, and the other waits for it.
        apples.save_soon("deferred", Apple(size=2))
        await asyncio.gather(*saves)

    assert run(work) == {"awaited": '{"size":2}', "other": '{"size":1}', "deferred": '{"size":2}'}


def test_a_deferred_write_that_can_never_be_stored_holds_up_no_other(run, caplog):
    async def work(database, apples, pears):
        apples.save_soon(None, Apple())
        pears.save_soon("good", Pear())

    assert run(work).keys() == {"good"}
    assert "was dropped" in caplog.text
