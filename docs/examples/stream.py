"""Learn a photograph's palette one strip at a time, with a pause in the middle."""

import pickle

import numpy as np
from sklearn.datasets import load_sample_image

from effclust import KMeans, MiniBatchKMeans

photo = load_sample_image("china.jpg")
pixels = photo.reshape(-1, 3)
strips = np.array_split(pixels, 40)  # From the sky down to the trees.

stream = MiniBatchKMeans(16, random_state=0)
for strip in strips[:20]:
    stream.partial_fit(strip)
stream = pickle.loads(pickle.dumps(stream))
for strip in strips[20:]:
    stream.partial_fit(strip)

full = KMeans(16, random_state=0).fit(pixels).inertia_
sampled = MiniBatchKMeans(16, random_state=0).fit(pixels).inertia_
print(f"Loss against full K-means: {-stream.score(pixels) / full:.3f} for one pass of the stream,")
print(f"and {sampled / full:.3f} for a mini-batch fit.")
