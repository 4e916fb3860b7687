import numpy as np
import pytest
from scipy.stats import ttest_1samp

from reco.evaluation.beyond import gini, novelty
from reco.evaluation.estimates import mean, paired_difference
from reco.evaluation.metrics import coverage


def test_each_bound_of_a_difference_allows_for_one_more_user_at_that_extreme():
    first, second = np.random.default_rng(0).random((2, 30))
    worse, better = (
        ttest_1samp([*first - second, end], 0).confidence_interval() for end in (-1, 1)
    )
    assert paired_difference(first, second).interval == pytest.approx((worse.low, better.high))


def test_users_without_a_value_are_left_out_of_a_mean():
    assert mean(np.array([0.2, np.nan, 0.4])) == mean(np.array([0.2, 0.4]))


def test_empty_slots_show_no_item():
    assert coverage(np.array([[0, -1], [1, -1]]), catalogue=4).value == 0.5
    assert novelty(np.array([[0, -1]]), likes=np.array([1, 0]), users=3) == [1]


@pytest.mark.parametrize(("measure", "errors"), [(coverage, 1.96), (gini, 2.1)])
def test_intervals_over_all_lists_are_the_jackknifes(measure, errors):
    lists = np.random.default_rng(0).zipf(1.5, (20, 1)) % 30
    without = [measure(np.delete(lists, user, axis=0), 30).value for user in range(20)]
    found = measure(lists, 30)
    assert found.value - found.low == pytest.approx(errors * np.sqrt(19 * np.var(without)))
