"""Choosing models and their settings for the data at hand, within a budget."""

from reco.tuning.auto import Auto

__all__ = ["Auto"]
