"""One file per algorithm: its settings and how it is fitted."""

from reco.models.als import Als
from reco.models.baseline import Baseline
from reco.models.bayesian_mf import BayesianMf
from reco.models.bpr import Bpr
from reco.models.context import Context
from reco.models.cooccurrence import Cooccurrence
from reco.models.demographic import Demographic
from reco.models.ease import Ease
from reco.models.embedding import Embedding
from reco.models.graph_filter import GraphFilter
from reco.models.ials import Ials
from reco.models.item_knn import ItemKnn
from reco.models.knowledge import Knowledge
from reco.models.neural import Neural
from reco.models.popular import Popular
from reco.models.rp3beta import Rp3beta
from reco.models.segments import Segments
from reco.models.sequence import Sequence
from reco.models.social import Social
from reco.models.svd import Svd
from reco.models.tfidf import Tfidf
from reco.models.user_knn import UserKnn

__all__ = [
    "Als",
    "Baseline",
    "BayesianMf",
    "Bpr",
    "Context",
    "Cooccurrence",
    "Demographic",
    "Ease",
    "Embedding",
    "GraphFilter",
    "Ials",
    "ItemKnn",
    "Knowledge",
    "Neural",
    "Popular",
    "Rp3beta",
    "Segments",
    "Sequence",
    "Social",
    "Svd",
    "Tfidf",
    "UserKnn",
]
