"""Seeded properties of the readers, and fuzzing."""

import csv
import io
import json
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import reco
from reco.data.reading.load import read_dataset
from reco.data.reading.settings import DataSettings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LETTERS = st.characters(exclude_categories=["Cs", "Cc", "Z"], exclude_characters="\\\ufeff")
AWKWARD = ["007", "7", "NA", "null", "1e3", "-0", "1.50", "True", "9007199254740993", "=1+1"]
IDS = st.one_of(
    st.sampled_from([*AWKWARD, "a,b", 'say "x"', "a\nb", "e\u0301", "é", "a;b|c"]),
    st.text(LETTERS, min_size=1, max_size=12).filter(lambda text: not text.endswith(".0")),
    st.integers().map(str),
)
JUNK = st.text("0123456789abe-+.:/ TZ", max_size=12)


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


@given(
    st.lists(st.tuples(IDS, IDS), min_size=1, max_size=20),
    st.sampled_from([",", ";", "\t", "|", "jsonl", "parquet"]),
)
def test_ids_come_back_exactly_as_written(tmp_path, pairs, form):
    frame = pd.DataFrame(pairs, columns=["user", "item"])
    path = tmp_path / f"e.{form if len(form) > 1 else 'csv'}"
    if form == "parquet":
        frame.to_parquet(path)
    elif form == "jsonl":
        path.write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    else:
        path.write_bytes(as_csv([("user", "item"), *pairs], form).encode())
    found = reco.load(path).to_frame()
    assert sorted(zip(found["user"], found["item"], strict=True)) == sorted(pairs)


GOOD_ROW = st.tuples(IDS, IDS, st.integers(1, 5), st.integers(10**9, 2 * 10**9))
ANY_ROW = st.lists(st.one_of(IDS, JUNK), min_size=1, max_size=6).filter(
    lambda r: "".join(r).strip()
)


@given(st.lists(st.one_of(GOOD_ROW, ANY_ROW), max_size=30))
def test_accepted_and_rejected_rows_add_up_to_the_rows_read(tmp_path, rows):
    path = tmp_path / "e.csv"
    path.write_bytes(as_csv([("user", "item", "rating", "timestamp"), *rows]).encode())
    try:
        data = read_dataset(DataSettings(events=path, day_first=True, decimal="."))
    except reco.InputError as error:
        assume("time_format" not in str(error))
        raise
    assert len(data) + len(data.rejected) == len(rows)
    assert data.rejected["line"].is_unique


PIECES = st.sampled_from(
    [
        *(",", ";", "\t", "|", "::", " ", '"', '\\"', "\n", "\r", "\r\n", "\0", "é", "'", "{", "}"),
        *("[", "]", ":", "user", "item", "rating", "timestamp", "event", "friend", "tag", "time"),
        *("1", "2.5", "1,5", "-", "1e999", "nan", "2024-01-01", "1/2/24", "9" * 20, "view", "a"),
        *('{"user":1,"item":', "user,item\n", "user,item,rating,timestamp,qty\n", "item,x\n1,"),
    ]
)


@given(
    st.lists(PIECES, max_size=40).map("".join),
    st.sampled_from(["csv", "jsonl", "parquet", "xlsx", "csv.gz", "zip", "db"]),
    st.sampled_from([None, "users_as_rows", "item_lists"]),
)
def test_fuzzed_events_load_or_get_a_message(tmp_path, text, suffix, layout):
    for name in {"e.csv", f"e.{suffix}"}:
        (tmp_path / name).write_bytes(text.encode())
        with suppress(reco.InputError):
            assert len(reco.load(tmp_path / name, layout=layout).fingerprint) == 16


@pytest.mark.slow
@given(st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=1, max_size=6))
def test_fuzzed_cells_load_or_get_a_message(tmp_path, cells):
    ids = [str(n % 3) for n in range(len(cells))]
    events = pd.DataFrame({"user": ids, "item": ids})
    for column in ("rating", "timestamp", "weight", "event", "place"):
        with suppress(reco.InputError):
            assert len(reco.load(events.assign(**{column: cells})))
    for table in (pd.DataFrame({"id": ids, "about": cells, "tag": cells}), tmp_path / "s.csv"):
        (tmp_path / "s.csv").write_bytes(("id," + "".join(cells)).encode())
        for side in ("items", "users", "friends"):
            with suppress(reco.InputError):
                assert len(reco.load(events, **{side: table}).fingerprint) == 16
