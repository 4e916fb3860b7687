from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from reco.arrays import Floats, Ints
from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model
from reco.core.ranking import block_rows
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.splits import Holdout, Method, hold_out, split
from reco.executor import map_blocks, thread_count
from reco.hybrids.hybrid import Hybrid, possible
from reco.scorers.blend import Blend
from reco.scorers.ranked import Candidates, Ranked
from reco.scorers.signals import Signals

_FEWEST_USERS = 100
_TREES = {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 30,
    "learning_rate": 0.05,
    "num_leaves": 15,
    "min_data_in_leaf": 100,
    "lambda_l2": 10.0,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class TwoStage(Hybrid):
    """Several models offer candidates, and boosted trees (LightGBM) put them in order.

    The trees learn on held-out windows of events that the parts, fitted for that, never saw.
    """

    kind: Literal["two_stage"] = "two_stage"
    parts: Annotated[tuple[AnyModel, ...], Field(min_length=1)] | None = None
    """By default `ease`, `item_knn`, and given their data `sequence` and `tfidf`."""
    candidates: PositiveInt = 100
    """How many of the parts' blend the trees order. Each part adds an eighth as many at most."""
    windows: PositiveInt = 2
    """How many times the latest events are held out, each time from what the last left."""
    users: PositiveInt = 5000
    """The most to learn from in each window."""
    trees: PositiveInt = 200
    """Rounds of boosting."""
    method: Method | None = None
    """How events are held out. By default, as the pipeline would."""
    seed: NonNegativeInt = 0
    """Of the features that each tree may use."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"parts": possible(["ease", "item_knn", "sequence", "tfidf"], data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        import lightgbm

        parts, method = self.resolved(data).nested, self.method or split(data).method
        examples, past = [], data
        for _ in range(self.windows):
            holdout = hold_out(past, method)
            examples.append(self._examples(parts, holdout, fitter))
            past = holdout.past
        features, labels, sizes = map(np.concatenate, zip(*examples, strict=True))
        source = self._candidates(parts, data, fitter)
        if len(sizes) < _FEWEST_USERS:  # Trees would learn only noise.
            return source.blend
        settings = _TREES | {"seed": self.seed, "num_threads": thread_count()}
        booster = lightgbm.train(
            settings, lightgbm.Dataset(features, labels, group=sizes), self.trees
        )
        # The parameters name the machine's threads.
        trees = booster.model_to_string().partition("\nparameters:")[0]
        return Ranked(source.blend, source.signals, self.candidates, trees)

    def _candidates(self, parts: list[Model], data: Dataset, fitter: Fitter) -> Candidates:
        scorers = tuple(fitter.fit(part, data) for part in parts)
        blend = Blend(scorers, tuple(part.kind for part in parts), (1.0,) * len(parts))
        return Candidates(blend, Signals.fitted(data), self.candidates)

    def _examples(
        self, parts: list[Model], holdout: Holdout, fitter: Fitter
    ) -> tuple[Floats, Floats, Ints]:
        """Features, hits and the number of candidates, for each user with a hit among them."""
        past = holdout.past

        def gather() -> tuple[Floats, Floats, Ints]:
            queries, truth = holdout.sample(self.users)
            source = self._candidates(parts, past, fitter)

            def block(rows: slice) -> tuple[Floats, Floats, Ints]:
                askers, items, features = source.of(queries.block(rows))
                hits = truth.block(rows).strengths.toarray()[askers, items] > 0
                useful = np.bincount(askers, hits) > 0
                kept = useful[askers]
                return features[kept], hits[kept] * 1.0, np.bincount(askers)[useful]

            blocks = map_blocks(block, len(queries), block_rows(queries))
            features, hits, sizes = map(np.concatenate, zip(*blocks, strict=True))
            for part in parts:  # Or every window's models would stay in memory.
                fitter.forget(part, past)
            return features, hits, sizes

        recipes = [part.recipe for part in parts]
        key = self.candidates, self.users, holdout.future.fingerprint, *recipes
        return fitter.shared(("examples", past.fingerprint), key, gather)
