"""Models made of other models. They know their parts by name, and import none of them."""

from reco.hybrids.cascade import Cascade
from reco.hybrids.feature_augmentation import FeatureAugmentation
from reco.hybrids.feature_combination import FeatureCombination
from reco.hybrids.meta_level import MetaLevel
from reco.hybrids.mixed import Mixed
from reco.hybrids.switching import Switching
from reco.hybrids.two_stage import TwoStage
from reco.hybrids.weighted import Weighted

__all__ = [
    "Cascade",
    "FeatureAugmentation",
    "FeatureCombination",
    "MetaLevel",
    "Mixed",
    "Switching",
    "TwoStage",
    "Weighted",
]
