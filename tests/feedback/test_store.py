from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

import reco
from postgres import PASSWORD, new_database
from reco.data.item_changes import ItemChange
from reco.data.reading.location import Location
from reco.feedback import database, tables
from reco.feedback.store import EventStore, Posted
from reco.ops.feedback import retire_changes
from sites import site
from support import free_port


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "reco_schema"})
        assert compare_metadata(context, tables.metadata) == []


def test_a_newer_store_is_refused(store):
    with store.engine.begin() as connection:
        connection.execute(text("UPDATE reco_schema SET version_num = '99'"))
    with pytest.raises(reco.InputError, match="newer reco"):
        EventStore(store.location)


def test_many_may_open_a_new_store_at_once(postgres, tmp_path):
    for url in (new_database(postgres), str(tmp_path / "new.db")):
        with ThreadPoolExecutor(4) as pool:
            assert [s.news().revision for s in pool.map(EventStore, [Location(url)] * 4)] == [0] * 4


def test_an_absent_server_is_named_without_its_password():
    with pytest.raises(reco.InputError, match="cannot be used") as raised:
        EventStore(Location(f"postgresql://reco:{PASSWORD}@127.0.0.1:{free_port()}/shop"))
    assert PASSWORD not in str(raised.value)


def test_erasing_leaves_no_byte_in_the_files(tmp_path):
    store = EventStore(Location(str(tmp_path / "events.db")))
    with site(store) as client:
        client.ask("events", events=[{"user": "ann@shop", "item": n} for n in range(500)])
        client.ask(user="ann@shop")
    store.erase("ann@shop")
    assert not any(b"ann@shop" in path.read_bytes() for path in tmp_path.iterdir())


def test_erasing_says_so_if_a_reader_keeps_the_rows_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.1)
    store = EventStore(Location(str(tmp_path / "events.db")))
    with store.engine.connect() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.execute(text("SELECT * FROM reco_events")).all()
        with pytest.raises(reco.InputError, match="again"):
            store.erase("ann@shop")
    assert store.erase("ann@shop") == {"events": 0, "lists": 0}


def test_a_posted_attribute_holds_until_the_item_table_changes_it(store):
    def run(read_at, *prices):
        items = pd.DataFrame({"item": list("abcd"), "price": prices})
        retire_changes(store, reco.load(items=items), read_at)
        return [post.change.value for post in sorted(store.news().changes)]

    times = {"a": 10, "b": 10, "c": 10, "d": 30}
    store.change_items(
        [Posted(ItemChange(item, "price", 5), 9.0, at) for item, at in times.items()]
    )
    # The table stays, moves on, catches up, and moves on before the post.
    assert run(20, 9, 7, 5, 7) == [5, None, 5, 5]
    assert run(40, 9, 9, 9, 7) == [5, None, None, 5]
