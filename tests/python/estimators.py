"""The estimators, for tests that hold for all of them."""

import effclust

WITH_CENTERS = [effclust.KMeans, effclust.MiniBatchKMeans, effclust.KMedoids, effclust.FuzzyCMeans]
EFFECTIVE = [effclust.EKMeans, effclust.EKMedoids, effclust.EFCM]
CLUSTERERS = [*WITH_CENTERS, *EFFECTIVE]
