"""Each library's way to do each job.

A runner takes ``(X, k, seed)``, does what should not be timed, and returns the call to time.
"""

import importlib

import numpy as np
from scipy import sparse

STEPS = 20


def find(path):
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def start(X, k):
    rows = X[np.random.default_rng(0).choice(X.shape[0], k, replace=False)]
    return rows.toarray() if sparse.issparse(rows) else rows


def fit(path, attribute="cluster_centers_", **parameters):
    def runner(X, k, seed):
        estimator = find(path)
        return lambda: getattr(estimator(k, random_state=seed, **parameters).fit(X), attribute)

    return runner


def steps(path, **parameters):
    def runner(X, k, seed):
        fixed = {"init": start(X, k), "n_init": 1, "max_iter": STEPS, "tol": 0}
        return fit(path, **fixed, **parameters)(X, k, seed)

    return runner


def faiss_steps(name):
    def runner(X, k, seed):
        kmeans, init = find(f"faiss.{name}"), start(X, k).astype("f4")

        def call():
            rows = np.ascontiguousarray(X, "f4")
            model = kmeans(X.shape[1], k, niter=STEPS, max_points_per_centroid=len(X))
            model.train(rows, **({"init_centroids": init} if name == "Kmeans" else {}))
            model.assign(rows)
            return model.centroids

        return call

    return runner


def superkmeans_steps(X, k, seed):
    from superkmeans import SuperKMeans

    def call():
        rows = np.ascontiguousarray(X, "f4")
        model = SuperKMeans(
            k,
            X.shape[1],
            hierarchical=False,
            iters=STEPS,
            sampling_fraction=1.0,
            max_points_per_cluster=len(X),
            early_termination=False,
        )
        centers = model.train(rows)
        model.assign(rows, centers)
        return centers

    return call


def plusplus(path):
    def runner(X, k, seed):
        function = find(path)
        return lambda: function(X, k, random_state=seed)[0]

    return runner


def fastkmeanspp(X, k, seed):
    model = find("fastkmeanspp.KMeans")(k, random_state=seed)
    return lambda: model._init_centroids(X)


def predict(path):
    def runner(X, k, seed):
        model = find(path)(k, init=start(X, k), n_init=1, max_iter=2).fit(X)
        return lambda: (model.cluster_centers_, model.predict(X))

    return runner


def stream(path, batch=5000):
    def runner(X, k, seed):
        estimator = find(path)

        def call():
            model = estimator(k, random_state=seed)
            for first in range(0, len(X), batch):
                model.partial_fit(X[first : first + batch])
            return model.cluster_centers_

        return call

    return runner


def e_means(X, k, seed):
    emeans = find("faiss.contrib.e_means.NumpyEmeans")

    def call():
        model = emeans(X.shape[1], k, seed=seed)
        model.train(X)
        return model.centroids

    return call


def fasterpam(X, k, seed):
    pam, distances = find("kmedoids.fasterpam"), find("sklearn.metrics.pairwise_distances")
    return lambda: pam(distances(X), k, random_state=seed).medoids.astype(int)


def fuzzy_start(X, k):
    """Off the rows, where a peer would divide by zero."""
    return (0.9 * start(X, k) + 0.1 * X.mean(axis=0)).astype(X.dtype)


def fuzzy_steps(X, k, seed):
    fixed = {"m": 2, "init": fuzzy_start(X, k), "max_iter": STEPS, "tol": 0}
    return fit("effclust.FuzzyCMeans", **fixed)(X, k, seed)


def skfuzzy_steps(X, k, seed):
    from scipy.spatial.distance import cdist

    cmeans = find("skfuzzy.cmeans")
    memberships = 1 / cdist(fuzzy_start(X, k), X, "sqeuclidean")
    memberships /= memberships.sum(axis=0)
    return lambda: cmeans(X.T, k, 2, error=0, maxiter=STEPS, init=memberships)[0]


def numpy_fuzzy_steps(X, k, seed):
    init = fuzzy_start(X, k)

    def call():
        centers, norms = init, np.einsum("ij,ij->i", X, X)
        for _ in range(STEPS):
            u = (-2 * centers) @ X.T
            u += norms
            u += np.einsum("ij,ij->i", centers, centers)[:, None]
            np.reciprocal(np.maximum(u, 1e-12, out=u), out=u)
            u /= u.sum(axis=0)
            u *= u
            centers = (u @ X) / u.sum(axis=1)[:, None]
        return centers

    return call


def unit_rows(X):
    X = X.astype("f8")
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def reconstruction(X, k, seed):
    function = find("effclust.sparse_reconstruction")
    return lambda: function(X, alpha=0.1)


def spams_lasso(X, k, seed):
    lasso = find("spams.lasso")

    def call():
        atoms, codes = np.array(X.T, order="F"), []
        for i, row in enumerate(X):
            atoms[:, i] = 0
            codes.append(lasso(row[:, None], D=atoms, lambda1=0.1, pos=True, numThreads=1).T)
            atoms[:, i] = row
        return sparse.vstack(codes)

    return call


def lars_lasso(X, k, seed):
    lars = find("sklearn.linear_model.lars_path_gram")

    def call():
        gram, codes = X @ X.T, sparse.lil_array((len(X), len(X)))
        for i in range(len(X)):
            working, weights = np.empty(0, int), np.empty(0)
            while True:
                pull = gram[i] - weights[weights > 0] @ gram[working[weights > 0]]
                pull[i] = pull[working] = 0
                new = np.argpartition(-pull, 100)[:100]
                if not (new := new[pull[new] > 0.1 + 1e-9]).size:
                    break
                working = np.concatenate([working, new])
                weights = lars(
                    gram[i, working],
                    gram[np.ix_(working, working)],
                    n_samples=1,
                    alpha_min=0.1,
                    method="lasso",
                    positive=True,
                    return_path=False,
                )[2]
            codes[i, working[weights > 0]] = weights[weights > 0]
        return codes.tocsr()

    return call


def silhouette(path):
    def runner(X, k, seed):
        function = find(path)
        labels = find("sklearn.metrics.pairwise_distances_argmin")(X, start(X, k))
        return lambda: function(X, labels)

    return runner


def select_k(X, k, seed):
    function = find("effclust.select_k")
    return lambda: function(X, range(2, k + 1), random_state=seed).k


def sklearn_select_k(X, k, seed):
    kmeans, score = find("sklearn.cluster.KMeans"), find("sklearn.metrics.silhouette_score")
    return lambda: max(
        range(2, k + 1), key=lambda n: score(X, kmeans(n, random_state=seed).fit_predict(X))
    )
