"""K-means beside EK-means, on shapes that K-means gets wrong."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_blobs, make_circles, make_moons

from effclust import EKMeans, KMeans, clustering_accuracy, plot

blobs, groups = make_blobs(900, random_state=170)
shapes = [
    make_moons(1000, noise=0.08, random_state=0),
    make_circles(1000, noise=0.06, factor=0.5, random_state=0),
    (blobs @ [[0.6, -0.6], [-0.4, 0.8]], groups),
]

figure, grid = plt.subplots(2, len(shapes), figsize=(9, 5), layout="constrained")
for row, (name, estimator) in zip(
    grid, {"K-means": KMeans, "EK-means": EKMeans}.items(), strict=True
):
    for ax, (X, y) in zip(row, shapes, strict=True):
        model = estimator(len(set(y)), n_init=10, random_state=0).fit(X)
        title = f"{name}: {clustering_accuracy(y, model.labels_):.0%} right"
        plot.clusters(X, model, ax=ax).set(title=title, xlabel="", ylabel="", xticks=[], yticks=[])
        ax.get_legend().remove()
figure.savefig("shapes.png", dpi=90)
print("Wrote shapes.png")
