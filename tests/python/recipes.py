"""Data with a known answer, and assertions that several test files make."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from oracles import squared_distances

FOUR = np.array([[0, 0, 0], [40, 0, 10], [0, 50, 20], [30, 30, 90]])


def rng(seed=1):
    return np.random.default_rng(seed)


def column(*values):
    return np.array(values, "f8")[:, None]


def groups(centers, rows, spread, dtype="f8"):
    """Row i belongs to group ``i % len(centers)``."""
    X = np.tile(np.asarray(centers, "f8"), (rows, 1))
    return (X + spread * rng().standard_normal(X.shape)).astype(dtype)


def assert_groups(labels, k):
    """The labels are those of `groups`, in some order."""
    assert len(set(labels[:k])) == k
    assert_array_equal(labels, np.resize(labels[:k], len(labels)))


def assert_consistent(model, X, weights=1):
    squares = squared_distances(X, model.cluster_centers_)
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    assert_allclose(model.inertia_, (weights * squares.min(axis=1)).sum(), rtol=1e-9)


def assert_exact_groups(model, X):
    k = model.n_clusters
    assert_groups(model.labels_, k)
    means = [X[group::k].astype(np.longdouble).mean(axis=0) for group in range(k)]
    rounding = np.finfo(X.dtype).eps * np.abs(X).max()
    assert_allclose(model.cluster_centers_[model.labels_[:k]], means, rtol=0, atol=2 * rounding)
    assert_consistent(model, X)
    assert_array_equal(model.predict(X), model.labels_)


def run_python(code, **environment):
    """Runs `code` in a fresh process that sees these recipes, and gives what it prints."""
    head = "import numpy as np, effclust\nfrom effclust import *\nfrom recipes import *\n"
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", head + textwrap.dedent(code)],
        env={**os.environ, **environment},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, (done.returncode, done.stdout, done.stderr)
    return done.stdout.strip()


def process_status(key):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def extra_memory(call):
    """The call's result, and the bytes by which it raises the peak resident size."""
    Path("/proc/self/clear_refs").write_text("5")
    before = process_status("VmRSS")
    result = call()
    return result, 1024 * (process_status("VmHWM") - before)
