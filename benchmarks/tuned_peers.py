"""The peers of `quality.py`. Each is tuned on a holdout of the training data, and then refitted."""

import logging
import shutil
import subprocess
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack, identity

import reco
from reco.arrays import present, transposed, unit_rows

IRSPACK = {"CosineKNN": 20, "RP3beta": 20, "IALS": 20, "DenseSLIM": 8}
"""With their numbers of trials. DenseSLIM is EASE."""


def irspack_lists(name: str, train: reco.Dataset, k: int, seconds: float) -> pd.DataFrame:
    import irspack
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kind, inner = getattr(irspack, f"{name}Recommender"), reco.split(train).test
    past, truth, whole = (
        csr_matrix(present(matrix), dtype=float).sorted_indices()
        for matrix in (inner.past.strengths, inner.truth.strengths, train.strengths)
    )
    with redirect_stdout(StringIO()):  # Its progress bars.
        settings, _ = kind.tune(
            past,
            irspack.Evaluator(truth, cutoff=k),
            n_trials=IRSPACK[name],
            timeout=seconds,
            tuning_random_seed=0,
            logger=logging.Logger("quiet", logging.ERROR),
        )
        model, best = kind(whole, **settings).learn(), []
    for start in range(0, whole.shape[0], 512):
        scores = model.get_score_remove_seen(np.arange(start, min(start + 512, whole.shape[0])))
        top = np.argpartition(-scores, k, axis=1)[:, :k]
        best.append(np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1))
    return pd.DataFrame(
        {"user": train.users.ids.repeat(k), "item": train.items.ids[np.ravel(np.vstack(best))]}
    )


def sasrec_lists(train: reco.Dataset, k: int, seconds: float) -> pd.DataFrame:
    """It is not tuned, but trains for the whole budget."""
    uv = shutil.which("uv") or Path(__file__).parents[1] / ".tools/bin/uv"
    with TemporaryDirectory() as folder:
        events, lists = Path(folder, "events.csv"), Path(folder, "lists.csv")
        train.to_frame().to_csv(events, index=False)
        script = Path(__file__).with_name("sasrec.py")
        subprocess.run(
            [uv, "run", "-q", "--script", script, events, lists, str(k), str(seconds)],
            check=True,
            stderr=subprocess.DEVNULL,
        )
        return pd.read_csv(lists, dtype={"user": "str", "item": "str"})


def myfm_ratings(train: reco.Dataset, test: reco.Dataset) -> np.ndarray:
    """A Bayesian factorisation machine, with implicit feedback on both sides."""
    import myfm

    taken = present(train.histories.rated)
    sides = [
        csr_matrix(hstack([identity(m.shape[0]), unit_rows(m)])) for m in (taken, transposed(taken))
    ]

    def blocks(data: reco.Dataset) -> list:
        return [
            myfm.RelationBlock(*pair)
            for pair in zip((data.events.rows, data.events.items), sides, strict=True)
        ]

    groups = [*taken.shape, *taken.shape[::-1]]
    model = myfm.MyFMRegressor(rank=10, random_seed=0)
    model.fit(
        None,
        train.events.ratings.astype(float),
        X_rel=blocks(train),
        n_iter=300,
        n_kept_samples=295,
        group_shapes=groups,
    )
    return np.clip(model.predict(None, X_rel=blocks(test)), train.scale.low, train.scale.high)
