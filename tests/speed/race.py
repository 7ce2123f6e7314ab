"""Race effclust against its peers, and print a table: ``race.py [race[=case,...] ...]``.

Each runner gets a process of its own, a warm-up, and the best of several runs. The rival is the
fastest peer whose loss is within the slack of the first peer's.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

import losses
import runners as r
import workloads

OURS = "effclust"
SKLEARN = "sklearn.cluster.KMeans"
INTELEX = "sklearnex.cluster.KMeans"


@dataclass
class Race:
    cases: str
    runners: dict  # Ours first, then the peer that sets the loss.
    loss: Callable = losses.inertia
    slack: float = 0.01
    seeds: int = 1  # Random fits are compared by their mean over seeds.
    prepare: Callable = lambda X: X


def one_minus_nmi(X, labels):
    from sklearn.metrics import normalized_mutual_info_score

    return 1 - normalized_mutual_info_score(workloads.fashion_labels()[: len(X)], labels)


STEPPERS = {
    OURS: r.steps("effclust.KMeans"),
    "scikit-learn": r.steps(SKLEARN),
    "scikit-learn Elkan": r.steps(SKLEARN, algorithm="elkan"),
    "intelex": r.steps(INTELEX),
    "faiss": r.faiss_steps("Kmeans"),
    "faiss SuperKmeans": r.faiss_steps("SuperKmeans"),
    "superkmeans": r.superkmeans_steps,
}
MEDOIDS = {OURS: r.fit("effclust.KMedoids", "medoid_indices_")}
RACES = {
    "steps": Race("pixels/64 table/8 patches/256 fashion/10 fashion/256 tokens/1024", STEPPERS),
    "untuned": Race("tails/100 offset/25 wide/50", STEPPERS),
    "defaults": Race(
        "iris/3 digits/10 pixels/64 patches/256 fashion/100",
        {OURS: r.fit("effclust.KMeans"), "scikit-learn": r.fit(SKLEARN), "intelex": r.fit(INTELEX)},
        seeds=3,
    ),
    "seeding": Race(
        "pixels/64 patches/256 fashion/100",
        {
            OURS: r.plusplus("effclust.kmeans_plusplus"),
            "scikit-learn": r.plusplus("sklearn.cluster.kmeans_plusplus"),
            "fastkmeanspp": r.fastkmeanspp,
        },
        slack=0.05,
        seeds=3,
    ),
    "predict": Race(
        "pixels/64 table/8 fashion/256 tokens/1024",
        {
            OURS: r.predict("effclust.KMeans"),
            "scikit-learn": r.predict(SKLEARN),
            "intelex": r.predict(INTELEX),
        },
        losses.labelled_inertia,
        slack=0.001,
    ),
    "refine": Race(
        "digits/50 pixels/64 patches:50000/256",
        {OURS: r.fit("effclust.KMeans", refine=True), "scikit-learn": r.fit(SKLEARN, n_init=10)},
        slack=0,
        seeds=2,
    ),
    "minibatch": Race(
        "pixels/64 patches/256 fashion/100",
        {
            OURS: r.fit("effclust.MiniBatchKMeans"),
            "faiss e-means": r.e_means,
            "scikit-learn": r.fit("sklearn.cluster.MiniBatchKMeans"),
        },
        seeds=3,
    ),
    "stream": Race(
        "patches/256 tokens:50000/1024",
        {
            OURS: r.stream("effclust.MiniBatchKMeans"),
            "scikit-learn": r.stream("sklearn.cluster.MiniBatchKMeans"),
        },
        slack=0,
        seeds=3,
    ),
    "sparse": Race("text/20 text/200", dict(list(STEPPERS.items())[:2])),
    "medoids": Race(
        "digits/10 fashion:10000/10 patches:10000/100",
        {**MEDOIDS, "FasterPAM": r.fasterpam},
        losses.medoid_loss,
        slack=0.003,
        seeds=3,
    ),
    "sampled": Race(
        "fashion/10 patches/100",
        {**MEDOIDS, "OneBatchPAM": r.fit("onebatch.OneBatchPAM", "medoid_indices_")},
        losses.medoid_loss,
        slack=0.003,
        seeds=3,
    ),
    "fuzzy": Race(
        "pixels/8 table/12 fashion:20000/10",
        {OURS: r.fuzzy_steps, "scikit-fuzzy": r.skfuzzy_steps, "NumPy": r.numpy_fuzzy_steps},
        losses.fuzzy_objective,
    ),
    "lasso": Race(
        "digits/1 fashion:3000/1",
        {OURS: r.reconstruction, "SPAMS": r.spams_lasso, "scikit-learn LARS": r.lars_lasso},
        losses.lasso_objective,
        slack=1e-4,
        prepare=r.unit_rows,
    ),
    "effective": Race(
        "fashion:10000/10 fashion/10",
        {
            OURS: r.fit("effclust.EKMeans", "labels_"),
            "SpectralClustering": r.fit(
                "sklearn.cluster.SpectralClustering",
                "labels_",
                affinity="nearest_neighbors",
                eigen_solver="lobpcg",
            ),
        },
        one_minus_nmi,
        slack=float("inf"),
    ),
    "silhouette": Race(
        "fashion:10000/10 patches:30000/10 pixels:30000/10",
        {
            OURS: r.silhouette("effclust.silhouette_score"),
            "scikit-learn": r.silhouette("sklearn.metrics.silhouette_score"),
        },
        lambda X, score: score,
        slack=1e-5,
    ),
    "select": Race(
        "mixture/10", {OURS: r.select_k, "scikit-learn": r.sklearn_select_k}, lambda X, k: k, 0
    ),
}


def best_time(call, budget=1.0):
    """The least time of calls that fill `budget` seconds, and the last result."""
    times = []
    while sum(times) < budget or (len(times) < 2 and times[0] < 2 * budget):
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    return min(times), result


def run_here(name, runner, data, k):
    from threadpoolctl import threadpool_info

    warnings.simplefilter("ignore")
    race, X = RACES[name], pickle.loads(Path(data).read_bytes())
    race.runners[runner](X[: max(2 * k, 300)], k, 0)()
    # Small fits are cheap, and their losses vary most.
    seeds = race.seeds if race.seeds == 1 or X.size > 200_000 else 20
    runs = [best_time(race.runners[runner](X, k, seed), 1.5 / seeds) for seed in range(seeds)]
    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    return {
        "seconds": fmean(seconds for seconds, _ in runs),
        "loss": fmean(float(race.loss(X, result)) for _, result in runs),
        "blas": sorted(blas),
    }


def peer_environment():
    """Gives peers their best BLAS kernel, which older copies miss on CPUs that they do not know."""
    from effclust import build_info

    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return kept | ({"OPENBLAS_CORETYPE": "SkylakeX"} if build_info()["isa"] == "avx512" else {})


def run_apart(*job):
    command = [sys.executable, __file__, "--job", json.dumps(job)]
    done = subprocess.run(command, capture_output=True, text=True, env=peer_environment())
    if done.returncode != 0:
        reason = (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[-1]
        print(f"  {job[1]} did not run: {reason[:150]}", file=sys.stderr)
        return None
    result = json.loads(done.stdout.splitlines()[-1])
    print(f"  {job[1]}: {result}", file=sys.stderr)
    return result


def run_case(name, case):
    race = RACES[name]
    workload, k = case.split("/")
    print(name, case, file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        data.write_bytes(pickle.dumps(race.prepare(workloads.load(workload))))
        results = {runner: run_apart(name, runner, str(data), int(k)) for runner in race.runners}
    ours = results.pop(OURS)
    peers = {runner: result for runner, result in results.items() if result}
    reference = next(iter(peers.values()))["loss"]
    bar = reference + race.slack * abs(reference)
    seconds, rival = min((p["seconds"], runner) for runner, p in peers.items() if p["loss"] <= bar)
    excess = f"{ours['loss'] / reference - 1:+.3%}" + (" (over)" if ours["loss"] > bar else "")
    ratio = seconds / ours["seconds"]
    cells = [name, case, f"{ours['seconds']:.3g}", rival, f"{seconds:.3g}", f"{ratio:.1f}×", excess]
    print("|", " | ".join(cells), "|", flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", default=list(RACES), help=", ".join(RACES))
    parser.add_argument("--job", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print("\n" + json.dumps(run_here(*json.loads(arguments.job))))
        return
    print("| Race | Case | effclust, s | Rival | Rival, s | Ratio | Our loss |")
    print("|---|---|--:|---|--:|--:|--:|")
    for name, _, cases in (race.partition("=") for race in arguments.races):
        ratios = [
            run_case(name, case) for case in (cases.replace(",", " ") or RACES[name].cases).split()
        ]
        print(f"| **{name}** | geometric mean | | | | **{geometric_mean(ratios):.1f}×** | |")


if __name__ == "__main__":
    main()
