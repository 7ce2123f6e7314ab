"""Pickles from earlier releases. `pickles/make.py` made them."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from effclust import KMeans
from recipes import FOUR

FOLDER = Path(__file__).parent / "pickles"


def load(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    "name", sorted(f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("*/*.pickle"))
)
def test_an_old_pickle_gives_the_results_that_it_gave(name):
    old, rows, results = load(name)
    if hasattr(old, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=old.feature_names_in_)
    assert clone(old).get_params() == old.get_params()
    for model in (old, pickle.loads(pickle.dumps(old))):
        for method, expected in results.items():
            assert_allclose(getattr(model, method)(rows), expected, rtol=1e-6, atol=1e-9)


def test_an_old_stream_goes_on():
    model, rows, results = load("format-1/minibatch-stream")
    labels, before = np.array(results["predict"]), model.cluster_centers_.copy()
    assert_array_equal(model.partial_fit(rows + 5).labels_, labels)
    assert model.n_steps_ == 3
    # Two new rows join the eight that each centre has seen, and move it a part of the way.
    shifts = model.cluster_centers_ - before
    assert ((shifts > 0.3) & (shifts < 3.5)).all()


def test_an_old_model_of_named_distances_aligns_new_ones():
    model, rows, results = load("format-1/kmedoids-precomputed")
    frame = pd.DataFrame(rows, columns=model.feature_names_in_)
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), results["predict"])


def test_a_newer_format_is_refused():
    model = KMeans(2).fit(FOUR)
    state = model.__getstate__()
    assert state["_format"] >= 2
    assert "_format" not in vars(model) | vars(pickle.loads(pickle.dumps(model)))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        KMeans().__setstate__(state | {"_format": 99})
