"""Every kind of source gives the same dataset."""

import bz2
import gzip
import json
import lzma
import sqlite3
import threading
import zipfile
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy

import reco
from postgres import PASSWORD
from reco.data.reading.location import Location
from support import free_port, planted_events

EVENTS = planted_events(users=30).assign(
    user=lambda e: e["user"].str[1:].astype(int),
    timestamp=lambda e: pd.to_datetime(e["timestamp"], unit="s"),
    rating=lambda e: 0.5 + e.index % 10 / 2,
    place=lambda e: (e.index % 3).map({0: "home", 1: "café"}),
)
EXPECTED = reco.load(EVENTS)
CSV = EVENTS.to_csv(index=False).encode()


def check(source, **settings):
    data = reco.load(source, **settings)
    assert data.fingerprint == EXPECTED.fingerprint
    ours, theirs = (reco.fit("item_knn", one).recommend(range(30)) for one in (data, EXPECTED))
    pd.testing.assert_frame_equal(ours, theirs)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["A1"] = "Exported for the board"
    return path


def to_database(url, **tables):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    for name, frame in tables.items():
        frame.to_sql(name, engine, index=False, if_exists="replace")


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("header", [True, False])
def test_delimited_text(folder, delimiter, header):
    EVENTS.to_csv("e.txt", sep=delimiter, index=False, header=header)
    check("e.txt", header=None if header else list(EVENTS))


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", partial(pa.compress, codec="zstd", asbytes=True)),
    ],
)
def test_compressed_text_whole_and_cut_short(folder, suffix, compress):
    path = folder / f"e.csv.{suffix}"
    path.write_bytes(compress(CSV))
    check(path)
    path.write_bytes(compress(CSV)[:-200])
    with pytest.raises(reco.InputError, match="cut short"):
        reco.load(path)


def test_a_zip_of_one_file(folder):
    with zipfile.ZipFile("e.zip", "w") as archive:
        archive.writestr("export/e.csv", CSV)
    check("e.zip")


def test_movielens_files_need_no_settings(folder):
    (folder / "r.dat").write_text("1::10::5::978300760\n2::11::3::978302109\n")
    (folder / "m.dat").write_text(
        '10::Yes, "No" (1995)::Drama|War\n11::2001: Space::Drama|Sci-Fi\n'
    )
    data = reco.load("r.dat", "m.dat")
    assert (data.scale.high, data.first_event.year) == (5, 2000)
    assert set(data.item_attributes["title"]) == {'Yes, "No" (1995)', "2001: Space"}


def test_without_a_header_positions_are_asked_for_and_no_row_is_lost(folder):
    (folder / "e.csv").write_text("ann,apple\nbob,pear\n")
    (folder / "n.csv").write_text("1  10\n  2 11 \n")
    with pytest.raises(reco.InputError, match=r"no header.*--column user=1"):
        reco.load("n.csv")
    for name in ("e.csv", "n.csv"):
        assert len(reco.load(name, columns={"user": 1, "item": "2"})) == 2
    (folder / "h.csv").write_text("a,b\n1,10\n2,11\n")
    assert len(reco.load("h.csv", columns={"user": 1, "item": 2})) == 2


@pytest.mark.parametrize("lines", [True, False])
def test_json(folder, lines):
    EVENTS.to_json("e.json", orient="records", lines=lines, date_format="iso")
    check("e.json")


def test_json_lines_keep_ids_flatten_records_and_reject_broken_lines(folder):
    ids = [123456789012345678901234567890, "007", 7]
    rows = [json.dumps({"user": {"id": "u"}, "item/id": item}) for item in ids]
    (folder / "e.jsonl").write_text("\n".join([rows[0], "", '{"user": ', *rows[1:], "[1]"]))
    with pytest.warns(UserWarning, match="no JSON record: 2"):
        data = reco.load("e.jsonl")
    assert set(data.items.ids) == set(map(str, ids))
    assert data.rejected["line"].tolist() == [3, 6]


def test_a_workbook_is_read_from_the_sheet_with_events(folder):
    check(workbook("e.xlsx", notes=pd.DataFrame({"about": ["x"], "by": ["y"]}), log=EVENTS))
    workbook("two.xlsx", old=EVENTS[:5], new=EVENTS)
    with pytest.raises(reco.InputError, match=r"2 sheets.*--sheet.*old, new"):
        reco.load("two.xlsx")
    with pytest.raises(reco.InputError, match="Did you mean 'new'"):
        reco.load("two.xlsx", sheet="neww")
    check("two.xlsx", sheet="New")


def test_a_merged_cell_holds_for_all_its_rows(folder):
    EVENTS.set_index(["user", "item"]).to_excel("e.xlsx")
    check("e.xlsx")


def test_midnight_in_a_workbook_does_not_cut_the_other_times(folder):
    times = pd.to_datetime(["2024-01-01 00:00", "2024-01-02 10:30"])
    workbook("e.xlsx", log=pd.DataFrame({"user": [1, "b"], "item": [1.0, 2], "date": times}))
    data = reco.load("e.xlsx")
    assert (data.last_event.hour, set(data.users.ids)) == (10, {"1", "b"})


def test_parquet_as_a_file_a_glob_and_a_spark_folder(folder):
    EVENTS.to_parquet("e.parquet")
    check("e.parquet")
    table = pa.Table.from_pandas(EVENTS)
    pq.write_to_dataset(table, "out", ["place", "user"], use_deprecated_int96_timestamps=True)
    (folder / "out/_SUCCESS").touch()
    (folder / "out/.part-0.parquet.crc").write_bytes(b"\0\1")
    for source in ("out", "out/", "out/*/*/*.parquet", "out/place=*", folder / "out"):
        check(source)
    (folder / "out/_temporary").mkdir()
    (folder / "out/_temporary/part.parquet").touch()
    with pytest.raises(reco.InputError, match="still being written"):
        reco.load("out")


def test_files_of_a_glob_may_differ_in_types_and_name_their_rejections(folder):
    (folder / "days").mkdir()
    EVENTS[:100].to_parquet("days/1.parquet")
    broken = pd.concat([EVENTS[100:].astype({"user": "str"}), EVENTS[:1].assign(user=None)])
    broken.rename(columns=str.upper).iloc[:, ::-1].to_csv("days/2.csv", index=False)
    (folder / "days/3.csv").touch()
    with pytest.warns(UserWarning, match="no user"):
        data = reco.load("days/*")
    assert data.fingerprint == EXPECTED.fingerprint
    assert data.rejected[["source", "line"]].to_numpy().tolist() == [["2.csv", 202]]
    (folder / "days/items.csv").write_text("item,title\na,b\n")
    with pytest.raises(reco.InputError, match=r"items\.csv lacks the columns"):
        reco.load("days")


def test_sqlite_is_only_read(folder):
    to_database("sqlite:///shop.db", **{"my log": EVENTS, "staff": pd.DataFrame({"name": ["a"]})})
    check("shop.db")
    check("sqlite:///shop.db", table="my log")
    check("sqlite:///shop.db", query="""SELECT * FROM "my log" WHERE item NOT LIKE '%:x%'""")
    with pytest.raises(reco.InputError, match="readonly"):
        reco.load("shop.db", query="DROP TABLE staff")
    with pytest.raises(reco.InputError, match="no table"):
        reco.load("shop.db", table="staff; DROP TABLE staff")
    with closing(sqlite3.connect("shop.db")) as database:
        assert database.execute("SELECT * FROM staff").fetchall() == [("a",)]
    with pytest.raises(reco.InputError, match="no database file"):
        reco.load("sqlite:///absent.db")
    assert not (folder / "absent.db").exists()


@pytest.mark.slow
def test_postgresql(postgres, monkeypatch):
    to_database(postgres.replace(":", "+psycopg:", 1), **{"Log 100%": EVENTS})
    check(postgres, table="Log 100%")
    check(postgres.replace("postgresql", "postgres", 1), table="public.Log 100%")
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    typed = """SELECT "user"::numeric, item, timestamp AT TIME ZONE 'UTC' AS ts, place,
               rating::numeric(3, 2) FROM "Log 100%" WHERE item LIKE '%'"""
    check(postgres.replace(PASSWORD, "${SHOP_PASSWORD}"), query=typed)

    uuid = "123e4567-e89b-12d3-a456-426614174000"
    data = reco.load(postgres, query=f"SELECT '{uuid}'::uuid AS user, 1 AS item")
    assert list(data.users.ids) == [uuid]
    with pytest.raises(reco.InputError, match="cannot be read"):
        reco.load(postgres, query='DELETE FROM "Log 100%" RETURNING *')
    with pytest.raises(reco.InputError, match="no events"):
        reco.load(postgres, query='SELECT * FROM "Log 100%" WHERE false')
    check(postgres, table="Log 100%")


@pytest.mark.parametrize("password", ["hunter2", "hun%40ter2", "hun@ter2", "hun/ter2", "hun?ter2"])
def test_a_failed_connection_shows_no_password(password):
    with pytest.raises(reco.InputError) as raised:
        reco.load(f"postgresql://me:{password}@127.0.0.1:{free_port()}/shop")
    assert "hun" not in str(raised.value)
    assert "ter2" not in str(raised.value)


def test_a_location_never_prints_its_secrets():
    for secret in (
        "https://h/e.csv?X-Amz-Signature=abc",
        "ftp://abc@h/e.csv",
        "s3://h/e?a=b@abc",
        "postgresql:/u:abc@h/db",
        "host=h password=abc",
        "https://h/e#token=abc",
    ):
        assert "abc" not in f"{Location(secret)} {Location(secret)!r} {Location(secret).name}"


def test_urls_go_through_fsspec_and_signatures_stay_secret(folder):
    fsspec.filesystem("memory").pipe({"/bucket/log/a.csv": CSV, "/bucket/log/_SUCCESS": b""})
    check("memory://bucket/log")

    class Signed(SimpleHTTPRequestHandler):
        def do_GET(self):
            return super().do_GET() if self.path.endswith("=g00d") else self.send_error(403)

    (folder / "e.csv.gz").write_bytes(gzip.compress(CSV))
    with ThreadingHTTPServer(("127.0.0.1", 0), Signed) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}/e.csv.gz?signature="
        check(url + "g00d")
        with pytest.raises(reco.InputError, match="403") as raised:
            reco.load(url + "expired")
        web.shutdown()
    assert "expired" not in str(raised.value)


RATINGS = pd.DataFrame(
    [("ann", "a", 4.5), ("ann", "c", -1.0), ("bob", "b", 0.0), ("bob", "c", 2.0)],
    columns=["user", "item", "rating"],
)


@pytest.mark.parametrize(
    ("layout", "text", "missing"),
    [
        ("users_as_rows", "user,a,b,c\nann,4.5,,-1\nbob,NA,0,2\n", None),
        ("users_as_rows", "Ratings\n\n;a;b;c\nann;4,5;?;-1\nbob;?;0;2\n", "?"),
        ("users_as_rows", "user,a,b,c,Mean\nann,4.5,,-1,2\nbob,,0,2,1\nTotal,4.5,0,1,3\n", None),
        ("users_as_columns", "film,ann,bob\na,4.5,99\nb,99,0\nc,-1,2\n", 99),
    ],
)
def test_wide_tables(folder, layout, text, missing):
    (folder / "w.csv").write_text(text)
    data = reco.load("w.csv", layout=layout, missing=missing)
    assert data.fingerprint == reco.load(RATINGS).fingerprint


@pytest.mark.parametrize(
    ("text", "message"), [("x,y\n5,1\n5,3\n", "several rows"), ("a,5,1\nb,4,3\n", "`header`")]
)
def test_an_unclear_wide_table_is_refused(folder, text, message):
    (folder / "w.csv").write_text(text)
    with pytest.raises(reco.InputError, match=message):
        reco.load("w.csv", layout="users_as_rows")


def test_a_pivoted_frame_and_a_bare_matrix(folder):
    wide = RATINGS.pivot(index="user", columns="item", values="rating")
    assert reco.load(wide, layout="users_as_rows").fingerprint == reco.load(RATINGS).fingerprint
    (folder / "m.csv").write_text("2,5,99,3\n1,99,bad,4\n")
    with pytest.warns(UserWarning, match="unreadable rating: 1"):
        data = reco.load("m.csv", layout="users_as_rows", ignore=[1], missing=99)
    rows = set(data.to_frame()[["user", "item", "rating"]].itertuples(index=False, name=None))
    assert rows == {("1", "1", 5), ("1", "3", 3), ("2", "3", 4)}
    assert data.rejected["line"].tolist() == [2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "ann a c\n\nbob  b c\n"),
        ("l.txt", "ann\ta c\r\nbob\tb c\r\n"),
        ("l.txt", "ann: a c\nbob: b c\n"),
        ("l.csv", 'user,items\nann,"a, c"\nbob,b,c,,\n'),
        ("l.jsonl", '{"user": "ann", "items": ["a", "c"]}\n{"user": "bob", "items": ["b", "c"]}'),
    ],
)
def test_one_line_per_user(folder, name, text):
    (folder / name).write_text(text)
    expected = reco.load(RATINGS[["user", "item"]])
    assert reco.load(name, layout="item_lists").fingerprint == expected.fingerprint
