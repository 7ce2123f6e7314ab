"""Cluster documents by their words: here, the docstrings of scikit-learn's estimators."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import all_estimators

from effclust import KMeans

documents = [estimator.__doc__ for _, estimator in all_estimators()]
words = TfidfVectorizer(stop_words="english", max_df=0.3, token_pattern=r"\b[a-zA-Z]{4,}\b")
model = KMeans(8, metric="cosine", n_init=10, random_state=0).fit(words.fit_transform(documents))

for cluster, center in enumerate(model.cluster_centers_):
    top = words.get_feature_names_out()[center.argsort()[::-1][:6]]
    print(f"{(model.labels_ == cluster).sum():3} estimators:", ", ".join(top))
