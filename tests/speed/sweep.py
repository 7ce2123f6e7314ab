"""Time K-means against scikit-learn on random cells of a wide grid, and print the worst ratios.

Set ``EFFCLUST_ISA`` to sweep another instruction set.
"""

import argparse
import warnings

import numpy as np
from sklearn import cluster
from threadpoolctl import threadpool_limits

import effclust
from race import best_time
from runners import start

STEPS = 10
KINDS = {
    "blobs": lambda r, n, d: (
        3 * r.standard_normal((20, d))[r.integers(20, size=n)] + r.standard_normal((n, d))
    ),
    "uniform": lambda r, n, d: r.random((n, d)),
    "heavy tails": lambda r, n, d: r.standard_t(1.5, (n, d)),
    "unequal scales": lambda r, n, d: r.standard_normal((n, d)) * np.geomspace(1, 1e4, d),
    "duplicates": lambda r, n, d: r.random((max(n // 50, 2), d))[
        r.integers(max(n // 50, 2), size=n)
    ],
}


def cells(random, most_work):
    while True:
        n, d, k = (
            round(np.exp(random.uniform(*np.log(span))))
            for span in [(100, 5e6), (1, 3072), (2, 16384)]
        )
        if 2 * k <= n and n * d * 8 < 4e9 and n * (k + 100) * (d + 8) < most_work:
            yield (
                n,
                d,
                k,
                random.choice(["f4", "f8"]),
                random.choice([*KINDS]),
                random.integers(1, 3),
            )


def ratio(random, n, d, k, dtype, kind, threads):
    X = KINDS[kind](random, n, d).astype(dtype)
    options = {"init": start(X, k), "n_init": 1, "max_iter": STEPS, "tol": 0}
    with threadpool_limits(int(threads)):
        ours, theirs = (
            best_time(lambda module=module: module.KMeans(k, **options).fit(X), 0.1)[0]
            for module in (effclust, cluster)
        )
    return theirs / ours


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most-work", type=float, default=1e10, help="multiply-adds in one step")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    grid = cells(np.random.default_rng(arguments.seed), arguments.most_work)
    chosen = [next(grid) for _ in range(arguments.cells)]
    results = sorted(
        (ratio(np.random.default_rng(i), *cell), cell) for i, cell in enumerate(chosen)
    )
    print("| Ratio | Rows | Features | k | Type | Data | Threads |\n|--:|--:|--:|--:|---|---|--:|")
    for value, cell in results[:10]:
        print(f"| {value:.1f}× |", " | ".join(map(str, cell)), "|")
    tenth, median = np.percentile([value for value, _ in results], [10, 50])
    print(f"\nTenth percentile {tenth:.1f}×, median {median:.1f}×.")
