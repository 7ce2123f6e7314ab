"""Compare effective-distance clustering with its Euclidean forms, on labelled data.

Without labels, each method runs with its defaults on standardised columns. The paper's protocol
runs single random starts on unscaled columns, and gives the published methods the L1 weight that
scores best against the true labels.
"""

import argparse
import csv
import warnings
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn import datasets
from sklearn.cluster import SpectralClustering
from sklearn.preprocessing import scale

from effclust import EFCM, EKMeans, EKMedoids, FuzzyCMeans, KMeans, KMedoids, clustering_accuracy

# Each column of a table lists the settings to try. The best mean accuracy counts.
WITHOUT_LABELS = {
    "K-means": [partial(KMeans, n_init=10)],
    "Spectral": [partial(SpectralClustering, affinity="nearest_neighbors")],
    "EK-means": [EKMeans],
    "PAM": [partial(KMedoids, method="pam")],
    "EK-medoids": [EKMedoids],
    "FCM": [partial(FuzzyCMeans, m=2)],
    "EFCM": [EFCM],
}


def papers_protocol(lambdas):
    families = {
        "means": (partial(KMeans, init="random", n_init=1), EKMeans),
        "medoids": (partial(KMedoids, init="random", method="alternate"), EKMedoids),
        "fuzzy": (partial(FuzzyCMeans, init="random", m=2), EFCM),
    }
    columns = {}
    for name, (euclidean, effective) in families.items():
        columns[name] = [euclidean]
        for variant in ("direct", "path"):
            columns[f"{name}, {variant}"] = [
                partial(effective, variant=variant, alpha=weight / 2, n_init=1)
                for weight in lambdas
            ]
    return columns


def load(folder):
    if folder is None:
        names = ["iris", "wine", "breast_cancer"]
        return {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    sets = {}
    for path in sorted(folder.glob("*.csv")):
        _, *rows = filter(None, csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
        sets[path.stem] = np.array([row[:-1] for row in rows], float), [row[-1] for row in rows]
    if not sets:
        raise SystemExit(f"There are no CSV files in {folder}.")
    return sets


def accuracies(settings, X, y, seeds):
    def run(make):
        models = (make(len(set(y)), random_state=seed) for seed in range(seeds))
        return [100 * clustering_accuracy(y, model.fit_predict(X)) for model in models]

    return max(map(run, settings), key=np.mean)


def report(title, columns, sets, seeds, axes):
    print(f"\n{title}: accuracy in per cent, mean of {seeds} seeds\n")
    print("| |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    scores = []
    for name, (X, y) in sets.items():
        scores.append([accuracies(settings, X, y, seeds) for settings in columns.values()])
        print(f"| {name} |", " | ".join(f"{np.mean(s):.1f}" for s in scores[-1]), "|", flush=True)
    print("| **mean** |", " | ".join(f"{s:.1f}" for s in np.mean(scores, axis=(0, 2))), "|")
    axes.boxplot(np.swapaxes(scores, 1, 2).reshape(-1, len(columns)))
    axes.set_xticks(range(1, len(columns) + 1), columns, rotation=30, ha="right")
    axes.set(title=title, ylabel="accuracy, %")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, help="CSV files with a header, the class last")
parser.add_argument("--seeds", type=int, default=5, help="without labels")
parser.add_argument("--starts", type=int, default=5, help="in the paper's protocol, which has 50")
parser.add_argument("--lambdas", type=int, default=3, help="from 0.10 to 0.95; the paper has 18")
arguments = parser.parse_args()

warnings.simplefilter("ignore")  # Fuzzy c-means with m = 2 collapses on most of these.
raw = load(arguments.folder)
standardised = {name: (scale(X), y) for name, (X, y) in raw.items()}
figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.5), sharey=True, layout="constrained")
report("Without labels", WITHOUT_LABELS, standardised, arguments.seeds, left)
protocol = papers_protocol(np.linspace(0.1, 0.95, arguments.lambdas))
report("The paper's protocol", protocol, raw, arguments.starts, right)
figure.savefig("comparison.png")
print("\nBox plots: comparison.png")
