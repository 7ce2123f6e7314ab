"""How time and memory grow with rows, features, clusters and threads. Linux only.

The serial share is the part of a two-thread fit in which only one thread works. It follows from the
speed-up s by Amdahl's law, as 2 / s - 1, and so includes what the threads lose to each other.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import effclust
import workloads
from race import best_time

FITS = {
    "KMeans": ({"init": "random", "n_init": 1, "max_iter": 10, "tol": 0}, (100_000, 48, 100)),
    "MiniBatchKMeans": ({}, (100_000, 48, 20)),
    "FuzzyCMeans": ({"init": "random", "m": 2, "max_iter": 10, "tol": 0}, (50_000, 48, 20)),
    "KMedoids": ({}, (30_000, 48, 20)),
    "EKMeans": ({}, (10_000, 48, 10)),
}


def kilobytes(key):
    return int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0])


def measure_here(name, n, d, k, threads):
    warnings.simplefilter("ignore")
    X = workloads.gaussians(n, d, 3 * k, "f4")
    model = getattr(effclust, name)(k, random_state=0, n_threads=threads, **FITS[name][0])
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    seconds, _ = best_time(lambda: type(model)(**model.get_params()).fit(X).n_iter_, 0.5)
    return seconds, (kilobytes("VmHWM") - before) / 1000


def measure(*job):
    return json.loads(subprocess.check_output([sys.executable, __file__, json.dumps(job)]))


if __name__ == "__main__" and sys.argv[1:]:
    print(json.dumps(measure_here(*json.loads(sys.argv[1]))))
elif __name__ == "__main__":
    print("| Fit | Shape / k | As given | 10× rows | 10× features | 10× k | Two threads | Serial |")
    print("|---|---|" + "--:|" * 6)
    for name, (_, (n, d, k)) in FITS.items():
        shapes = [(n, d, k), (10 * n, d, k), (n, 10 * d, k), (n, d, 10 * k)]
        results = [measure(name, *shape, 2) for shape in shapes]
        gain = measure(name, *shapes[2], 1)[0] / results[2][0]
        cells = " | ".join(f"{seconds:.2g} s, {megabytes:.0f} MB" for seconds, megabytes in results)
        print(
            f"| {name} | {n:,} × {d} / {k} | {cells} | {gain:.2f}× | {max(0, 2 / gain - 1):.0%} |"
        )
