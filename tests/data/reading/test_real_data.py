"""The public data sets, with the counts that they are published with, and the examples."""

from pathlib import Path

import pytest

import reco
from reco.data.profile import Profile
from reco.data.reading.load import read_dataset
from reco.ops.settings import Settings

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.slow]

EXAMPLES = Path(__file__).parents[3] / "examples"
BOOKS = {"columns": {"user": 1, "item": 2, "rating": 3}, "missing": 0, "encoding": "latin-1"}


@pytest.mark.parametrize(
    ("name", "settings", "counts"),
    [
        ("ml-latest-small/ratings.csv", {}, (100_836, 0, 610, 9724)),
        ("online-retail/online-retail.csv.gz", {}, (406_829, 135_080, 4372, 3684)),
        ("deskdrop/users_interactions.csv.gz", {}, (72_312, 0, 1895, 2987)),
        ("gowalla/train.txt.gz", {"layout": "item_lists"}, (810_128, 0, 29_858, 40_981)),
        ("gowalla/*.gz", {"layout": "item_lists"}, (1_027_370, 0, 29_858, 40_981)),
        ("lastfm/user_artists.dat", {}, (92_834, 0, 1892, 17_632)),
        ("depaulmovie/ratings.txt", {}, (5043, 0, 97, 79)),
        ("book-crossing/BX-Book-Ratings.csv", BOOKS, (39_268, 0, 4287, 29_248)),
        (
            "jester/jester-2000.csv",
            {"layout": "users_as_rows", "ignore": [1], "missing": 99},
            (141_547, 0, 2000, 100),
        ),
    ],
)
def test_counts(real_data, name, settings, counts):
    found = Profile.of(reco.load(real_data / name, **settings))
    assert (found.events, found.rejected, found.users, found.items) == counts


def test_side_data(real_data, monkeypatch):
    monkeypatch.chdir(real_data)
    music = reco.load("lastfm/user_artists.dat", "lastfm/artists.dat", friends="lastfm/user_f*")
    assert music.friends.nnz == 25_434
    assert '"Weird Al" Yankovic' in set(music.item_attributes["name"])
    assert list(reco.load("depaulmovie/ratings.txt").context) == ["time", "location", "companion"]
    readers = "book-crossing/BX-Users.csv.gz"
    books = reco.load("book-crossing/BX-Book-Ratings.csv", users=readers, **BOOKS)
    assert books.user_attributes.iloc[books.users.ids.get_loc("2")]["age"] == 18


@pytest.mark.parametrize(
    ("example", "sets", "columns"),
    [
        ("films", ["ml-latest-small", "tmdb"], {"title", "genres", "tag", "overview", "director"}),
        ("shop", ["online-retail"], {"description", "unitprice"}),
        ("news", ["deskdrop"], set()),
    ],
)
def test_examples(real_data, folder, example, sets, columns):
    for path in (path for name in sets for path in (real_data / name).iterdir()):
        (folder / path.name).symlink_to(path)
    data = read_dataset(Settings.read(EXAMPLES / example).data)
    assert columns <= set(data.item_attributes)
    assert len(data) > 70_000
