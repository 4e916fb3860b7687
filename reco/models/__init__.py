"""One file per algorithm: its settings and how it is fitted."""

from reco.models.als import Als
from reco.models.item_knn import ItemKnn
from reco.models.popular import Popular
from reco.models.tfidf import Tfidf
from reco.models.user_knn import UserKnn

__all__ = ["Als", "ItemKnn", "Popular", "Tfidf", "UserKnn"]
