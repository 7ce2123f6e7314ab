"""Cluster handwritten digits, and reduce a photograph to 16 colours."""

import time

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image
from sklearn.preprocessing import scale

import effclust

print("Kernels: {isa}, threads: {n_threads}".format(**effclust.build_info()))

X, digits = load_digits(return_X_y=True)
for model in (effclust.KMeans(10, n_init=10, random_state=0), effclust.EKMeans(10, random_state=0)):
    accuracy = effclust.clustering_accuracy(digits, model.fit_predict(scale(X)))
    print(f"{type(model).__name__} groups {accuracy:.0%} of {len(X):,} handwritten digits rightly")

photo = load_sample_image("china.jpg")
began = time.perf_counter()
palette = effclust.KMeans(16, random_state=0).fit(photo.reshape(-1, 3))
print(f"{len(palette.labels_):,} pixels to 16 colours in {time.perf_counter() - began:.3f} s")
reduced = palette.cluster_centers_.round().astype(np.uint8)[palette.labels_].reshape(photo.shape)
Image.fromarray(np.hstack([photo, reduced])).save("photo_16_colours.png")
print("Before and after: photo_16_colours.png")
