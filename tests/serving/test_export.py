import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from sqlalchemy import text

import reco
from reco.data.reading.location import Location
from reco.ops.targets import write_blocks
from reco.serving import export
from sites import FORMULA, site

TABLE = "lists; drop table reco_events"


@pytest.fixture
def blocks(store, monkeypatch):
    monkeypatch.setattr(export, "_SLOTS_AT_ONCE", 300)
    with site(store, placements={"default": {"cap": {"genre": 2}}}) as client:
        client.ask("events", events=[{"user": u, "item": "horror1"} for u in ("u1", FORMULA)])
        client.ask("items", items=[{"item": "horror2", "available": False}])
        store.erase("u2")
        yield client, lambda: export.all_lists(client.service.current()[0], store, "default", 4)


def test_every_target_gets_the_lists_that_the_server_gives(blocks, store, tmp_path):
    client, lists = blocks
    readers = {
        Location(str(tmp_path / "lists.parquet")): lambda: pd.read_parquet(
            tmp_path / "lists.parquet"
        ),
        store.location: lambda: pd.read_sql(text(f'SELECT * FROM "{TABLE}"'), store.engine),
        Location(str(tmp_path / "lists.csv")): lambda: pd.read_csv(tmp_path / "lists.csv").replace(
            f"'{FORMULA}", FORMULA
        ),
    }
    for target, read in readers.items():
        assert [write_blocks(lists(), target, TABLE) for _ in range(2)] == [4 * 240] * 2
        found = read().sort_values("rank").groupby("user")["item"].agg(list)
        assert "u2" not in found
        for user in ("u0", "u1", FORMULA):
            assert found[user] == client.listed(user=user, k=4)
    assert f"\n{FORMULA}" not in (tmp_path / "lists.csv").read_text()


def test_a_replaced_file_keeps_its_permissions_and_a_table_its_readers(tmp_path):
    block = pd.DataFrame({"user": ["someone with a long id"] * 150_000})
    sheet, database = tmp_path / "lists.csv", tmp_path / "lists.db"

    def while_reading():
        yield block
        with closing(sqlite3.connect(database, timeout=0)) as reader:
            assert reader.execute("SELECT count(*) FROM lists").fetchone() == (1,)

    for target in (sheet, database):
        write_blocks(iter([block[:1]]), Location(str(target)), "lists")
    sheet.chmod(0o400)
    for target in (sheet, database):
        assert write_blocks(while_reading(), Location(str(target)), "lists") == len(block)
    assert sheet.stat().st_mode & 0o777 == 0o400


def test_a_failure_or_a_wrong_name_loses_nothing(blocks, store, tmp_path):
    def failing():
        yield next(lists())
        raise OSError("The disk is full")

    _, lists = blocks
    sheet, ratings = tmp_path / "out/lists.csv", tmp_path / "ratings.csv"
    for target in (Location(str(sheet)), store.location):
        write_blocks(lists(), target, "lists")
        with pytest.raises(OSError, match="full"):
            write_blocks(failing(), target, "lists")
    assert len(pd.read_csv(sheet)) == len(pd.read_sql("lists", store.engine)) == 4 * 240
    assert list(sheet.parent.iterdir()) == [sheet]
    ratings.write_text("user,item\n1,2\n")
    for target in (Location(str(ratings)), store.location):
        with pytest.raises(reco.InputError, match="other than lists"):
            write_blocks(lists(), target, "reco_events")
