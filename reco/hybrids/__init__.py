"""Models made of other models. They know their parts by name, and import none of them."""

from reco.hybrids.switching import Switching
from reco.hybrids.weighted import Weighted

__all__ = ["Switching", "Weighted"]
