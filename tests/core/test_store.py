import json
from dataclasses import dataclass

import numpy as np
import pytest

import reco
from reco.core import store
from reco.core.fitter import Fitter
from reco.core.model import as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from support import planted_events, planted_items


@pytest.fixture(scope="module")
def data():
    return reco.load(planted_events(), planted_items())


@pytest.fixture
def saved(data, tmp_path):
    reco.fit("item_knn", data).save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, old, new):
    path = folder / store.MANIFEST
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("with_items", [True, False])
def test_a_stored_dataset_keeps_its_fingerprint(data, tmp_path, with_items):
    data = data if with_items else reco.load(planted_events())
    store.save(data, tmp_path / "data")
    assert store.load(tmp_path / "data", Dataset).fingerprint == data.fingerprint


@pytest.mark.parametrize(
    "damage", [lambda p: p.unlink(), lambda p: p.write_bytes(p.read_bytes()[:-9])]
)
def test_any_damaged_file_is_noticed(saved, damage):
    for path in sorted(saved.iterdir()):
        whole = path.read_bytes()
        damage(path)
        with pytest.raises(reco.InputError, match=r"damaged|no manifest"):
            reco.Recommender.load(saved)
        path.write_bytes(whole)


def test_a_newer_format_is_refused(saved):
    edit_manifest(saved, f'"format": {store.FORMAT}', '"format": 99')
    with pytest.raises(reco.InputError, match="newer reco"):
        reco.Recommender.load(saved)


def test_a_manifest_cannot_name_any_class_it_likes(saved):
    edit_manifest(saved, '"ItemItem"', '"pathlib.Path"')
    with pytest.raises(reco.InputError, match="damaged"):
        reco.Recommender.load(saved)


def test_saving_replaces_a_model_but_never_other_files(saved, data):
    reco.fit("popular", data).save(saved)
    assert reco.Recommender.load(saved).model.kind == "popular"
    assert [path.name for path in saved.parent.iterdir()] == ["model"]
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(reco.InputError, match="other files"):
        reco.fit("popular", data).save(saved)
    assert (saved / "notes.txt").read_text() == "mine"


def test_saving_into_the_working_folder_keeps_that_folder(folder, data):
    reco.fit("popular", data).save(".")
    assert reco.Recommender.load(".").model.kind == "popular"


def test_the_manifest_is_plain_json_with_the_settings(saved):
    content = json.loads((saved / store.MANIFEST).read_text())["content"]["fields"]
    assert content["model"]["model"]["neighbours"] == 100


def test_a_fit_is_shared_resumed_and_redone_when_damaged(data, tmp_path):
    fitter, model = Fitter(tmp_path), as_model("als")
    first = fitter.timed_fit(model, data)
    assert fitter.fit(as_model("switching"), data).warm is first.scorer
    assert Fitter(tmp_path).timed_fit(model, data).seconds == first.seconds
    next(tmp_path.glob("als-*/*.npy")).write_bytes(b"rubbish")
    redone = Fitter(tmp_path).timed_fit(model, data)
    assert redone.seconds != first.seconds
    assert (redone.scorer.item_vectors == first.scorer.item_vectors).all()


def test_a_scorer_of_ones_own_never_takes_a_built_in_ones_place(data, saved, tmp_path):
    @dataclass(frozen=True, eq=False)
    class ItemItem(Scorer):
        def score(self, queries):
            raise NotImplementedError

    assert len(reco.Recommender.load(saved).recommend("u0")) == 10
    with pytest.raises(reco.InputError, match="Rename"):
        store.save(ItemItem(), tmp_path / "own")


def test_numpys_scalars_are_stored_as_plain_numbers(tmp_path):
    store.save((np.float32(0.5), np.int64(3), np.True_), tmp_path)
    assert store.load(tmp_path, tuple) == (0.5, 3, True)
