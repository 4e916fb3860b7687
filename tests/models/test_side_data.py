"""The models that read attributes, friends and context."""

import os
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import reco
from reco.models import encoders
from support import genre_of, planted_events, planted_ratings, planted_sides


def catalogue(**columns):
    count = len(next(iter(columns.values())))
    return reco.load(items=pd.DataFrame({"item": range(count), **columns}))


def alike(model, item):
    table = model.similar(item)
    return table["similar"][table["source"] == "model"].tolist()


def test_a_name_is_one_token_and_only_the_leading_cast_counts():
    data = catalogue(
        cast=[
            "Tom Hanks|Meg Ryan",
            "Tom Cruise|Ryan Gosling",
            "A|tom hanks",
            "A|B|C|D|E|Tom Hanks",
        ],
        director=["Ang Lee", "Spike Lee", "Bo", "Cy"],
    )
    model = reco.fit("tfidf", data)
    assert alike(model, 0) == ["2"]
    assert model.recommend(history=[0], k=1, explain=True)["reason"][0].startswith(
        "Shares Tom Hanks"
    )


def test_fields_have_weights():
    data = catalogue(
        genres=["War|Epic", "War|Epic", "Farce|Kids"], overview=["lost dog", "a king", "lost dog"]
    )
    assert alike(reco.fit("tfidf", data, fields={"genres": 3, "Overview": 1}), 0) == ["1", "2"]
    assert alike(reco.fit("tfidf", data, fields={"genres": 1, "overview": 3}), 0) == ["2", "1"]
    assert alike(reco.fit("tfidf", data, fields=["overview"]), 0) == ["2"]


@pytest.mark.parametrize(
    "titles",
    [
        ["東京の夜景", "東京物語", "北海道旅行"],
        ["Война и мир", "ВОЙНА миров", "Идиот"],
        ["हिंदी फिल्म", "हिंदी गीत", "हद फल"],
        ["อาหารไทย", "ภาษาไทย", "เพลง"],
    ],
)
def test_text_in_other_scripts(titles):
    assert alike(reco.fit("tfidf", catalogue(title=titles)), 0) == ["1"]


SHOP = {
    "title": ["Razor", "Gel", "Gold razor", "Kettle", "Teapot", "Blades"],
    "type": ["razor", "gel", "razor", "kitchen", "kitchen", "razor"],
    "price": [9, 4, 90, 30, 25, 8],
}


def test_rules_come_first_and_requirements_bind_even_the_fallback():
    rule = {"when": "type = razor", "then": ["type = gel"], "name": "a razor needs gel"}
    settings = {"kind": "knowledge", "require": "price <= 28", "rules": [rule]}
    lists = reco.fit("knowledge", catalogue(**SHOP), **settings).recommend(
        history=[0], explain=True
    )
    assert lists["item"].tolist() == ["1", "5", "4"]
    assert lists["reason"][0] == "By the rule: a razor needs gel"
    for kind, parts in (
        ("mixed", {"parts": ["popular", settings]}),
        ("weighted", {"parts": ["popular", settings], "weights": [1, 0]}),
        ("feature_combination", {"content": settings}),
    ):
        hybrid = reco.fit(kind, catalogue(**SHOP), **parts)
        assert set(hybrid.recommend("stranger")["item"]) == {"0", "1", "4", "5"}


@pytest.mark.parametrize(
    ("require", "expected"),
    [
        (["Type = KITCHEN|gel", "price < 30"], {"1", "4"}),
        (["title ~ razor", "item != 0"], {"2"}),
        (["price = 9|8"], {"0", "5"}),
        (["type = kitchen", "price <= 10"], r"Relax 'type = kitchen'; without it, 3 would fit"),
        (
            ["title = Kettle", "type = kitchen", "price <= 10"],
            r"'price <= 10' \(the nearest is 30\)",
        ),
        (["prise < 3"], "Did you mean 'price'"),
        (["price < cheap"], "no number"),
        (["type < b"], "does not apply"),
        (["__import__('os')"], "no condition"),
    ],
)
def test_requirements_of_a_request(require, expected):
    model = reco.fit("popular", catalogue(**SHOP))
    if isinstance(expected, set):
        assert set(model.recommend(require=require)["item"]) == expected
    else:
        with pytest.raises(reco.InputError, match=expected):
            model.recommend(require=require)


@pytest.mark.parametrize("kind", ["demographic", "als"])
def test_a_new_user_is_served_from_a_profile_by_any_model(kind):
    sides = planted_sides()
    sides["users"]["Age"] = 20 + 10 * (np.arange(240) % 6)
    model = reco.fit(kind, reco.load(planted_events(), **sides))
    for profile in ({"club": "HORROR"}, {"age": 44}, {"age": "41", "club": ["horror", "chess"]}):
        lists = model.recommend(profile=profile, explain=True)
        assert set(lists["item"].map(genre_of)) == {"horror"}
        assert lists["reason"][0].startswith("Popular with people like you")
    with pytest.raises(reco.InputError, match="Did you mean 'club'"):
        model.recommend(profile={"clubs": "x"})
    with pytest.raises(reco.InputError, match="takes numbers"):
        model.recommend(profile={"age": "old"})


def social(friends, **settings):
    links = pd.DataFrame(
        [(user, f"u{2 + 6 * n}") for user in ("u0", "new") for n in range(friends)]
    )
    data = reco.load(planted_events(), friends=links.set_axis(["user", "friend"], axis=1))
    return reco.fit("social", data, **settings)


def test_friends_decide_no_more_than_their_share():
    model = social(30, share=0.3, base="item_knn")
    own = set(reco.fit("item_knn", planted_events()).recommend("u0", 7)["item"])
    assert own <= set(model.recommend("u0")["item"])
    lists = model.recommend("new", explain=True)
    assert 1 <= lists["reason"].str.contains("of your friends").sum() <= 3


def test_fewer_than_three_people_are_never_mentioned():
    lists = social(2).recommend(["new", "u0"], k=30, explain=True)
    assert not lists["reason"].str.contains("friend").any()
    assert not [c for causes in lists["causes"] for c in causes if "friends" in (c.kind, c.part)]
    assert set(lists["source"][lists["user"] == "new"]) == {"fallback"}
    few = reco.fit("user_knn", planted_events(), neighbours=2).recommend("u0", explain=True)
    assert not few["reason"].str.contains("people").any()


def test_the_occasion_moves_lists_and_ratings():
    rng = np.random.default_rng(0)
    rows = [
        (
            user,
            f"{kind}{item}",
            mood,
            f"2024-01-0{6 if kind == 'fun' else 3} 12:00",
            5 - 3 * (mood == "sad"),
        )
        for user in range(200)
        for kind in ("fun", "work")
        for item, mood in zip(
            rng.choice(10, 3, replace=False), ("glad", "glad", "sad"), strict=True
        )
    ]
    model = reco.fit(
        "context", pd.DataFrame(rows, columns=["user", "item", "mood", "date", "rating"])
    )
    for context, kind in (({"weekday": "sat"}, "fun"), ({"timestamp": "2025-01-01"}, "work")):
        lists = model.recommend(range(20), k=3, context=context)
        assert (lists["item"].map(genre_of) == kind).mean() > 0.9
    with pytest.raises(reco.InputError, match="no season"):
        model.recommend(1, context={"season": "wet"})
    glad, sad = model.predict([1, 1], ["fun1"] * 2, pd.DataFrame({"mood": ["glad", "sad"]}))
    assert glad > sad + 2


def test_segments_are_the_planted_groups():
    model = reco.fit("segments", reco.load(planted_ratings()), segments=12)
    segments = model.scorer.segments(model.queries(np.arange(240)))
    table = pd.crosstab(segments, model.users.ids.str[1:].astype(int) % 6)
    assert table.max(axis=1).sum() >= 0.8 * 240


@pytest.fixture
def real_encoders(folder, monkeypatch):
    if not find_spec("sentence_transformers"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "The `encoders` extra is not installed"
        )
    monkeypatch.setenv("RECO_CACHE", str(folder / "cache"))


@pytest.mark.slow
def test_text_is_compared_by_meaning_and_encoded_once(real_encoders, monkeypatch):
    plots = [
        "An astronaut is stranded on Mars",
        "A chef opens a bistro",
        "Spacemen lost in orbit",
        "",
    ]
    model = reco.fit("embedding", catalogue(overview=plots))
    assert alike(model, 0) == ["2", "1"]
    encoders._text_model(model.model.text_encoder).save("local")
    assert alike(reco.fit("embedding", catalogue(overview=plots), text_encoder="local"), 0) == [
        "2",
        "1",
    ]

    monkeypatch.setattr(encoders, "_text_model", None)
    assert alike(reco.fit("embedding", catalogue(overview=plots[::-1])), 3) == ["1", "2"]


@pytest.mark.slow
def test_images_are_compared_by_looks(real_encoders):
    for name, shift in (("disc1", 0), ("disc2", 30), ("bars1", 0), ("bars2", 7)):
        draw = ImageDraw.Draw(image := Image.new("RGB", (200, 200), "white"))
        if name.startswith("disc"):
            draw.ellipse((30 + shift, 40, 140 + shift, 150), "red")
        for x in range(shift, 200, 20) if name.startswith("bars") else ():
            draw.rectangle((x, 0, x + 8, 200), "navy")
        image.save(f"{name}.png")
    data = catalogue(picture=["disc1.png", "bars1.png", "disc2.png", "bars2.png"])
    model = reco.fit("embedding", data, fields=["picture"])
    assert (alike(model, 0)[0], alike(model, 1)[0]) == ("2", "3")
    with pytest.raises(reco.InputError, match=r"gone\.png"):
        reco.fit("embedding", catalogue(picture=["gone.png"]), fields=["picture"])
