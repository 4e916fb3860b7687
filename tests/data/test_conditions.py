import pandas as pd
import pytest

import reco
from reco.data.conditions import Condition, fitting, meeting

ITEMS = pd.DataFrame(
    [
        ("a", "C++ primer", 10, "Books|Code", "2020-01-01"),
        ("A", "Cocoa", 20, "Food", "2021-01-01"),
        ("b", "Atlas", 30, "Books|Maps", "2022-01-01"),
        ("c", None, None, None, None),
    ],
    columns=["item", "title", "price", "tags", "released"],
)


def met(*conditions, items=ITEMS, by=meeting):
    data = reco.load(items=items)
    return "".join(sorted(data.items.ids[by(conditions, data.items.ids, data.item_attributes)]))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("price < 20", "a"),
        ("price <= 20", "Aa"),
        ("price > 20", "b"),
        ("price >= 20", "Ab"),
        ("price != 20", "abc"),
        ("released >= 2021-01-01", "Ab"),
        ("tags = books", "ab"),
        ("tags != code|food", "bc"),
        ("title ~ c++", "a"),
        ("title == 'Atlas'", "b"),
        ("title = 'Atlas|Cocoa'", "Ab"),
        ("title != 'Atlas' | 'Cocoa'", "ac"),
        ("title ~ atlas|", "b"),
        ("item = a", "a"),
    ],
)
def test_which_items_meet_a_condition(condition, expected):
    assert met(condition) == expected


@pytest.mark.parametrize("value", ["İstanbul", "ΒΟΛΟΣ", '12"', "Kids'"])
def test_a_value_finds_itself(value):
    items = pd.DataFrame({"item": ["a", "b"], "label": [value, "other"]})
    assert met(f"label = {value}", items=items) == "a"


def test_two_conditions_in_one_text_are_refused():
    with pytest.raises(reco.InputError, match="several conditions"):
        Condition.parse("tags != Food and price < 5")


@pytest.mark.parametrize(("requirement", "nearest"), [("price < 5", 10), ("price > 50", 30)])
def test_the_advice_names_the_nearest_value(requirement, nearest):
    with pytest.raises(reco.InputError, match=f"the nearest is {nearest}"):
        met(requirement, by=fitting)
