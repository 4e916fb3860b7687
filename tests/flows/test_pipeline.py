"""The pipeline and its stages."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import Scorer
from reco.ops import promotion
from reco.ops.project import Project
from reco.ops.run import Run
from reco.ops.settings import Settings
from support import (
    KINDS,
    Broken,
    Constant,
    planted_events,
    planted_ratings,
    planted_sides,
)

pytestmark = pytest.mark.slow

EVENTS = planted_events().sort_values("timestamp")


def test_one_mlflow_run_with_a_child_per_candidate(shop):
    summary = shop.run("popular", Broken(), {"kind": "als", "factors": 8})
    assert [entry.name for entry in summary.leaderboard] == ["als", "popular", "broken"]
    assert summary.leaderboard[-1].error == "out of order"

    runs = {run.info.run_name: run for run in shop.mlflow_runs()}
    als, broken, _ = (runs.pop(name) for name in ("als", "broken", "popular"))
    (parent,) = runs.values()
    assert als.data.tags["mlflow.parentRunId"] == parent.info.run_id == summary.run_id
    assert als.data.params["factors"] == "8"
    assert als.data.metrics["ndcg_at_10"] == summary.leaderboard[0].quality.value
    assert als.data.metrics["fit_seconds"] > 0
    assert als.inputs.dataset_inputs[0].dataset.digest == summary.data.profile.fingerprint
    assert (als.info.status, broken.info.status, parent.info.status) == (
        "FINISHED",
        "FAILED",
        "FINISHED",
    )
    assert parent.data.tags["reco.outcome"] == "promoted"
    assert parent.data.metrics["ab_lift"] == summary.ab.lift

    champion = shop.registry.load(shop.registry.version("champion"))
    assert champion.fingerprint == summary.data.profile.fingerprint
    assert champion.trained_until == summary.data.profile.last_event


def test_a_rolled_back_recipe_stays_out_until_promoted(shop):
    assert shop.outcome("popular", events=EVENTS[:-200]) == ("promoted", "popular")
    assert shop.outcome("popular", "als", events=EVENTS[:-200]) == ("promoted", "als")
    assert shop.aliases() == ("2", None, "1")

    promotion.rollback(shop.registry)
    assert shop.aliases() == ("1", "2", None)
    assert shop.outcome("popular", "als", events=EVENTS[:-200]) == ("unchanged", "popular")
    assert shop.outcome("als", events=EVENTS[:-200]) == ("kept", "popular")
    assert shop.outcome("popular", "als", events=EVENTS[:-100]) == ("refreshed", "popular")

    promotion.promote(shop.registry, "2")
    assert shop.outcome("popular", "als") == ("refreshed", "als")


def test_a_rolled_back_refresh_stays_out_but_later_data_gets_in(shop):
    shop.run("als", events=EVENTS[:-200])
    assert shop.run("als", events=EVENTS[:-100]).champion == "2"
    promotion.rollback(shop.registry)
    again = shop.run("als", events=EVENTS[:-100], force=True)
    assert (again.decision.outcome, again.champion) == ("kept", "1")
    assert shop.run("als").champion == "3"

    promotion.promote(shop.registry, "2")
    promotion.rollback(shop.registry)
    promotion.rollback(shop.registry)
    assert shop.aliases()[0] == "1"
    with pytest.raises(reco.InputError, match="no previous champion"):
        promotion.rollback(shop.registry)


def test_an_unproven_winner_waits_as_challenger(shop):
    shop.run({"kind": "item_knn", "shrinkage": 20}, events=EVENTS[:-100])
    summary = shop.run({"kind": "item_knn", "shrinkage": 21})
    assert summary.decision.outcome == "refreshed"
    assert shop.registry.version("champion").model.shrinkage == 20
    assert shop.registry.version("challenger").model.shrinkage == 21
    promotion.promote(shop.registry)
    assert shop.aliases() == ("2", None, "3")


def test_unusable_data_leaves_the_champion_alone(shop):
    shop.run("popular")
    with pytest.raises(reco.InputError, match="Most rows are unusable"):
        shop.run("als", events=EVENTS.assign(user=EVENTS["user"].where(EVENTS.index % 3 == 0)))
    with pytest.raises(reco.InputError, match="only one user"):
        shop.run("als", events=EVENTS.assign(user="everyone"))
    assert shop.aliases() == ("1", None, None)
    assert sum(run.info.status == "FAILED" for run in shop.mlflow_runs()) == 2


def test_a_champion_that_cannot_be_refitted_is_kept(shop):
    shop.run("tfidf")
    summary = shop.run("als", items=None)
    assert summary.decision.outcome == "kept"
    assert "needs an item table" in summary.decision.reason
    assert shop.aliases() == ("1", "2", None)


@dataclass(frozen=True, eq=False)
class Forgetful(Scorer):
    inner: Scorer

    def __post_init__(self):
        # Loaded arrays are views of a mapped file, and fresh ones are not.
        loaded = isinstance(self.inner.item_vectors.base, np.memmap)
        object.__setattr__(self, "sign", -1 if loaded else 1)

    def score(self, queries):
        return self.inner.score(queries) * self.sign


class BadlySaved(reco.Model):
    kind: Literal["badly_saved"] = "badly_saved"

    def fit(self, data, fitter):
        return Forgetful(reco.fit("als", data).scorer)


@pytest.mark.parametrize(
    ("model", "why"),
    [(Constant(), "same score"), (BadlySaved(), "other lists"), (Broken(), "No candidate")],
)
def test_a_first_run_always_leaves_a_sound_champion(shop, model, why):
    summary = shop.run(model)
    assert why in summary.decision.reason
    assert [version.model.kind for version in shop.registry.versions()] == ["popular"]
    assert shop.aliases() == ("1", None, None)


def test_even_two_events_make_a_champion(shop):
    summary = shop.run(events=pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"]}), items=None)
    assert (summary.champion, summary.ab.verdict) == ("1", "inconclusive")
    assert not [entry.error for entry in summary.leaderboard if entry.error]


def test_stages_run_alone_and_an_overtaken_run_promotes_nothing(shop, flows):
    run = flows.validate(shop.settings(["als"]))
    with pytest.raises(reco.InputError, match="'build_matrices'"):
        flows.train(run)
    for stage in (flows.build_matrices, flows.train, flows.evaluate, flows.register):
        assert stage(run) == run
    assert shop.aliases() == (None, None, None)

    assert shop.run("item_knn").champion == "2"
    flows.promote(run)
    assert Run(run).decision.outcome == "kept"
    assert shop.aliases() == ("2", None, None)


def test_stored_versions_are_replayed_only_on_later_events(shop, flows):
    shop.run("popular", events=EVENTS[:-900])
    summary = shop.run("als", events=EVENTS[:-600])
    assert (summary.ab.control, summary.ab.treatment) == ("popular", "als")
    with pytest.raises(reco.InputError, match="No event is later"):
        flows.simulate_ab(Path(summary.report).parent, "previous", "champion")

    result = Run(flows.simulate_ab(flows.validate(shop.settings(None)), "previous", "champion")).ab
    assert list(result.arms) == ["version 1", "version 2"]
    assert sum(arm.per for arm in result.arms.values()) == 600 * 10
    assert result.verdict == "better"


def test_synthetic_data_never_touches_the_real_champion(shop):
    shop.run("popular")
    demo = shop.run("als", synthetic=True)
    assert (demo.name, demo.champion) == (f"{shop.name}-demo", "1")
    assert shop.outcome("popular") == ("unchanged", "popular")


def test_a_damaged_version_cannot_be_promoted(shop):
    shop.run("popular")
    shop.run("als")
    folder = Path(shop.registry.version("1").source.removeprefix("file://"))
    next(folder.rglob("*.parquet")).write_bytes(b"rubbish")
    for move in (promotion.rollback, lambda registry: promotion.promote(registry, "1")):
        with pytest.raises(reco.InputError, match="damaged"):
            move(shop.registry)
    assert shop.aliases() == ("2", None, "1")


def test_a_broken_export_is_stopped_until_it_is_accepted(shop):
    shop.run("popular", synthetic=True, events=EVENTS.assign(user="x" + EVENTS["user"]))
    shop.run("popular")
    for _ in range(2):  # A refused export does not become the baseline.
        with pytest.raises(reco.InputError, match=r"(?s)truncated.*--accept-changes"):
            shop.run("popular", events=EVENTS[:1000])
    assert shop.aliases() == ("1", None, None)
    failed = next(run for run in shop.mlflow_runs() if run.info.status == "FAILED")
    stored = shop.registry.client.download_artifacts(failed.info.run_id, "validation.json")
    assert "truncated" in Path(stored).read_text()

    accepted = shop.run("popular", events=EVENTS[:1000], accept=True)
    assert accepted.champion == "2"
    assert any(check.waived for check in accepted.data.checks)
    assert shop.run("popular", events=EVENTS[:1100]).champion == "3"


def test_a_refused_model_is_no_challenger_and_the_gate_decides_once(shop, flows):
    shop.run("als", events=EVENTS[:-100])
    run = Path(shop.run(Constant()).report).parent
    assert shop.aliases() == ("2", None, "1")
    assert Run(flows.promote(run)).decision.outcome == "refreshed"


def test_a_hybrid_that_gains_a_part_must_pass_the_gate(shop):
    first = shop.run("switching", items=None)
    second = shop.run("switching")
    assert first.decision.model.cold.kind == "item_knn"
    assert second.evidence.challenger.model.cold.kind == "tfidf"
    assert second.evidence.champion.model == first.decision.model


def test_a_forced_run_replaces_a_champion_whose_files_are_lost(shop):
    shop.run("als")
    shutil.rmtree(shop.registry.version("1").source.removeprefix("file://"))
    shutil.rmtree(Project().state / "models", ignore_errors=True)
    with pytest.raises(reco.InputError, match="--force"):
        shop.registry.load(shop.registry.version("champion"))
    assert shop.run("als", force=True).champion == "2"


def test_a_replay_of_stored_versions_needs_the_earlier_events(shop, flows):
    shop.run("als", events=EVENTS[:-600])
    only_new = flows.validate(shop.settings(None, events=EVENTS[-600:]), accept_changes=True)
    with pytest.raises(reco.InputError, match="Give the earlier events too"):
        flows.simulate_ab(only_new, "popular", "champion")


def test_a_new_site_with_only_a_catalogue_gets_a_champion(shop, flows):
    summary = Run(flows.pipeline(Settings(name=shop.name, data={"items": "items.csv"}))).summary
    assert not [entry.error for entry in summary.leaderboard if entry.error]
    lists = shop.registry.load(shop.registry.version("champion")).recommend(history=["horror1"])
    assert lists["item"].str.startswith("horror").all()


def test_every_model_can_be_a_candidate(shop, flows):
    data = {}
    for name, table in {"events": planted_ratings(), **planted_sides()}.items():
        table.to_parquet(data.setdefault(name, f"{name}.parquet"))
    summary = Run(flows.pipeline(Settings(name=shop.name, models=KINDS, data=data))).summary
    assert [entry.error for entry in summary.leaderboard] == [None] * len(KINDS)
    assert summary.champion == "1"


def test_trials_are_on_autos_own_run_and_a_rollback_holds_all_tuning(shop):
    shop.run("popular", events=EVENTS[:-200])
    auto = {"kind": "auto", "trials": 12}
    summary = shop.run(auto, "popular", events=EVENTS[:-200])
    assert (summary.decision.outcome, summary.leaderboard[0].name) == ("promoted", "auto")
    (run,) = [run for run in shop.mlflow_runs() if run.info.run_name == "auto"]
    assert "trials/ease" in run.data.metrics
    assert len(shop.mlflow_runs()) == 5

    promotion.rollback(shop.registry)
    assert shop.outcome(auto | {"seed": 1}, "popular", events=EVENTS[:-100]) == (
        "refreshed",
        "popular",
    )
    promotion.promote(shop.registry, "2")
    assert not promotion.standing(shop.registry).held_tuning
