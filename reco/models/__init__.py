"""One file per algorithm: its settings and how it is fitted."""

from reco.models.als import Als
from reco.models.baseline import Baseline
from reco.models.bpr import Bpr
from reco.models.context import Context
from reco.models.cooccurrence import Cooccurrence
from reco.models.demographic import Demographic
from reco.models.embedding import Embedding
from reco.models.item_knn import ItemKnn
from reco.models.knowledge import Knowledge
from reco.models.neural import Neural
from reco.models.popular import Popular
from reco.models.segments import Segments
from reco.models.social import Social
from reco.models.svd import Svd
from reco.models.tfidf import Tfidf
from reco.models.user_knn import UserKnn

__all__ = [
    "Als",
    "Baseline",
    "Bpr",
    "Context",
    "Cooccurrence",
    "Demographic",
    "Embedding",
    "ItemKnn",
    "Knowledge",
    "Neural",
    "Popular",
    "Segments",
    "Social",
    "Svd",
    "Tfidf",
    "UserKnn",
]
