import pandas as pd

import reco
from reco.core.fitter import Fitter
from reco.data.splits import hold_out
from reco.tuning.judges import RatingJudge
from support import planted_ratings


def test_users_without_events_take_no_place_in_the_sample_of_raters():
    members = pd.DataFrame({"user": [f"u{n}" for n in range(20_000)], "club": "none"})
    sizes = [
        RatingJudge(
            hold_out(reco.load(planted_ratings(), users=users), "hashed"), Fitter(), 50
        ).size
        for users in (None, members)
    ]
    assert sizes[0] == sizes[1] >= 50
