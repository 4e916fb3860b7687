"""Item and user tables, tags, link tables and friends."""

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core import store
from reco.data.attributes import kind_of

EVENTS = pd.DataFrame({"user": ["u", "v"], "film_ref": ["1", "2"]})
COLUMNS = {"item": "film_ref"}
ITEMS = pd.DataFrame(
    {
        "Film Ref": [1, 2, 3],
        "Title": ["1984", "A | B", "[REC]"],
        "genres": [["War", "Sci-Fi"], ["Drama"], None],
        "crew": [[{"name": "Al O'Neil", "job": "Director"}, {"name": "Bo", "job": "Grip"}], [], []],
        "price": [1299.5, 2.0, None],
        "code": ["01", "02", "10"],
        "in stock": [True, False, True],
        "released": pd.to_datetime(["2001-02-13", "1999-12-01", None]),
        "embedding": [[0.5, -1.0], [0.25, 2.0], None],
    }
)


def load(items=None, **settings):
    return reco.load(EVENTS, items, COLUMNS, **settings)


def about(data, item):
    return data.item_attributes.iloc[data.items.ids.get_loc(item)].dropna().to_dict()


def test_each_column_gets_its_kind_and_items_without_events_stay():
    data = load(ITEMS)
    assert about(data, "1") == {
        "title": "1984",
        "genres": ["War", "Sci-Fi"],
        "crew": ["Al O'Neil", "Bo"],
        "director": ["Al O'Neil"],
        "price": 1299.5,
        "code": "01",
        "in_stock": "true",
        "released": pd.Timestamp("2001-02-13", tz="UTC"),
        "embedding": [0.5, -1.0],
    }
    kinds = [kind_of(data.item_attributes[name]) for name in ("genres", "price", "embedding")]
    assert kinds == ["list", "number", "vector"]
    assert "3" in reco.fit("popular", data).recommend("u")["item"].tolist()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("i.csv", lambda name: ITEMS.to_csv(name)),
        ("i.parquet", ITEMS.to_parquet),
        ("i.xlsx", lambda name: ITEMS.to_excel(name, index=False)),
        (
            "i.jsonl",
            lambda name: ITEMS.to_json(name, orient="records", lines=True, date_format="iso"),
        ),
        (
            "i.csv",
            lambda name: ITEMS.assign(
                genres=["War|Sci-Fi", "Drama", "NULL"],
                price=["1.299,50 €", "€2", "-"],
                released=["13.02.2001", "01.12.1999", ""],
                embedding=[str(np.array(v)) if v else "" for v in ITEMS["embedding"]],
            ).to_csv(name, sep=";", index=False),
        ),
    ],
)
def test_the_format_leaves_no_trace(folder, name, write):
    write(name)
    data, expected = load(name), load(ITEMS)
    pd.testing.assert_frame_equal(data.item_attributes, expected.item_attributes)
    assert data.fingerprint == expected.fingerprint


def test_tags_links_and_second_tables_are_joined():
    tags = pd.DataFrame({"userId": [7, 8, 7], "movieId": 1, "tag": ["fun", "dark", "fun"], "ts": 1})
    links = pd.DataFrame({"movieId": [1, 2, 3], "imdb": [20, 5, 6], "tmdb": [10.0, 20, 30]})
    other = pd.DataFrame({"id": [10, 20, 30, 40], "title": list("wxyz"), "price": [1, 1, 3, 4]})
    data = load([ITEMS[["Film Ref", "price"]], tags, {"source": other, "via": links}])
    assert about(data, "1") == {"price": 1299.5, "tag": ["dark", "fun", "fun"], "title": "w"}
    assert about(data, "3") == {"price": 3, "title": "y"}
    assert len(data.items) == 3

    unclear = links.assign(imdb=[30, 20, 10])
    with pytest.raises(reco.InputError, match="key ="):
        load({"source": other, "via": unclear})
    stated = {"source": unclear, "columns": {"key": "imdb"}}
    assert about(load({"source": other, "via": stated}), "1")["title"] == "y"


def test_the_id_column_is_the_one_that_matches_the_events():
    tracks = pd.DataFrame({"artist_id": [1, 1], "id": [1, 2]})
    assert about(load(tracks), "2") == {"artist_id": 1}


def test_what_is_passed_over_is_told(folder):
    (folder / "i.csv").write_text("item,title\n1,old\n1,new\n2,Yes, No\n3,fine\nTotal,3\n")
    with pytest.warns(UserWarning, match="i.csv") as told:
        data = load("i.csv")
    assert (about(data, "1"), len(data.items)) == ({"title": "new"}, 3)
    assert ["line 4" in str(told[0].message), "repeat an id" in str(told[1].message)] == [True] * 2


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"item": ["001"], "title": ["x"]}, "shares no item.*001"),
        ({"thing": ["1"]}, "no item column"),
        ({"item": [1, 2], "vector": ["[1.5]", "[1.5, 2]"]}, "different lengths"),
        ({"item": [1], "deep": ["[" * 99 + "]" * 99]}, "limit"),
        ({"item": [1, 2], "since": ["1/2/2020", "3/4/2020"]}, "`day_first`"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(items, message):
    with pytest.raises(reco.InputError, match=message):
        load(pd.DataFrame(items))


def test_versions_are_no_dates_and_sizes_no_vectors():
    table = {"item": [1, 2], "version": ["1.2.10", "1.3.11"], "sizes": ["[7, 7.5]", "[8, 8.5, 9]"]}
    assert about(load(pd.DataFrame(table)), "1") == {"version": "1.2.10", "sizes": ["7", "7.5"]}


def test_numbers_may_be_of_any_width_and_grouped_by_any_space():
    wide = "\N{FULLWIDTH YEN SIGN}\N{FULLWIDTH DIGIT NINE}\N{FULLWIDTH DIGIT EIGHT}"
    table = {"item": [1, 2], "price": [wide, "1\N{NARROW NO-BREAK SPACE}200"]}
    data = load(pd.DataFrame(table))
    assert [about(data, item)["price"] for item in "12"] == [98, 1200]


def test_a_cell_is_never_executed(folder):
    load(pd.DataFrame({"item": [1, 2, 3], "x": ["[open('made', 'w')]", "['a']", "['b']"]}))
    assert not (folder / "made").exists()


def test_users_and_friends_without_events_are_known_and_all_is_stored(folder):
    users = pd.DataFrame({"User-ID": ["u", "w"], "Age": ["NULL", "31"]})
    friends = pd.DataFrame({"a": ["u", "u", "x"], "b": ["v", "v", "u"]})
    data = load(ITEMS, users=users, friends=friends)
    assert data.user_attributes["age"][data.users.ids.get_loc("w")] == 31
    pairs = {
        tuple(data.users.ids[list(pair)]) for pair in zip(*data.friends.nonzero(), strict=True)
    }
    assert pairs == {("u", "v"), ("v", "u"), ("x", "u"), ("u", "x")}
    assert load(friends={"source": friends, "mutual": False}).friends.nnz == 2

    store.save(data, folder / "saved")
    copy = store.load(folder / "saved", reco.Dataset)
    assert copy.fingerprint == data.fingerprint
    pd.testing.assert_frame_equal(copy.item_attributes, data.item_attributes)


def test_an_id_that_equals_its_columns_position_is_no_repeated_header(tmp_path):
    (tmp_path / "items.csv").write_text("1,Alien\n2,Brazil\n")
    data = load({"source": tmp_path / "items.csv", "header": False, "columns": {"item": 1}})
    assert dict(zip(data.items.ids, data.item_attributes["2"], strict=True)) == {
        "1": "Alien",
        "2": "Brazil",
    }


def test_numbers_that_two_catalogues_may_share_by_chance_are_not_joined_unasked():
    events = pd.DataFrame({"user": "u", "movieId": range(10)})
    other = pd.DataFrame({"id": range(7, 20), "title": "Another film"})
    with pytest.raises(reco.InputError, match=r"only 3 of its 13.*`via`"):
        reco.load(events, other)
    for meant in (
        {"source": other, "columns": {"item": "id"}},
        other.rename(columns={"id": "movieId"}),
        other[:4],
    ):
        assert about(reco.load(events, meant), "7") == {"title": "Another film"}


def test_an_id_that_no_database_could_store_is_refused():
    with pytest.raises(reco.InputError, match="NUL"):
        load(pd.DataFrame({"item": ["1", "x\0y"]}))
