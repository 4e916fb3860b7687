import re

import pytest

import reco
from reco.data.profile import Profile
from reco.data.snapshot import Snapshot
from reco.ops.settings import Settings
from support import planted_events, planted_items

pytestmark = pytest.mark.slow


def problems(*expectations):
    from reco.ops.checks import run_checks

    data = reco.load(planted_events().assign(rating=4.1), planted_items())
    stated = Settings(expectations=expectations)
    checks = run_checks(data, data, Profile.of(data), *[Snapshot.of(data)] * 2, stated)
    return [check.message for check in checks if not check.passed]


def test_users_add_their_own_expectations():
    few = {"type": "expect_table_row_count_to_be_between", "max_value": 9}
    genres = {"type": "expect_column_values_to_be_in_set", "table": "items", "column": "genre"}
    like_ours = {"type": "expect_column_values_to_not_be_null", "column": "user"}
    assert problems(few | {"max_value": 2400}, like_ours) == []
    too_many, strange = problems(few, genres | {"value_set": ["horror"]})
    assert "found 2400" in too_many
    assert "100 rows do not fit" in strange


@pytest.mark.parametrize(
    "kind", ["expect_column_values_to_be_in_set", "expect_column_distinct_values_to_be_in_set"]
)
def test_a_failed_expectation_quotes_no_user(kind):
    (message,) = problems({"type": kind, "column": "user", "value_set": ["nobody"]})
    assert not re.search(r"\bu\d", message)


@pytest.mark.parametrize(
    ("expectation", "message"),
    [
        ({"type": "expect_column_values_to_be_uniq"}, "mean 'expect_column_values_to_be_unique'"),
        ({"type": "expect_column_values_to_be_unique", "column": "usr"}, "Did you mean 'user'"),
        ({"type": "expect_column_values_to_be_unique", "colum": "user"}, "colum"),
    ],
)
def test_a_mistaken_expectation_is_named(expectation, message):
    with pytest.raises(reco.InputError, match=message):
        problems(expectation)
