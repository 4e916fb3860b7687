from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, PositiveFloat, PositiveInt
from scipy.sparse import hstack

from reco.arrays import Sparse, as_sparse, row_norms, unit_rows
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data import terms
from reco.data.attributes import column_named, kind_of
from reco.data.dataset import Dataset
from reco.data.reading.roles import plain
from reco.errors import InputError
from reco.scorers.content import Content

_CAST = ("cast", "actors", "stars", "starring")
_PEOPLE = (*_CAST, "director", "directors", "author", "authors", "bookauthor", "artist", "brand")


def _weighted(fields: Any) -> Any:
    return dict.fromkeys(fields, 1.0) if isinstance(fields, list | tuple) else fields


class Tfidf(Model):
    """Items as unit vectors of TF-IDF weights, compared by cosine (Salton and Buckley, 1988).

    It needs no events about an item, so it can recommend new ones.
    """

    kind: Literal["tfidf"] = "tfidf"
    fields: Annotated[dict[str, PositiveFloat], BeforeValidator(_weighted)] | None = None
    """Columns, or each with its weight. By default all text, lists and categories."""
    leading_cast: PositiveInt = 5
    """How many of a list of actors count."""

    def untuned(self, data: Dataset) -> tuple[str, ...]:
        return ("half_life_days",)

    def missing(self, data: Dataset) -> str | None:
        if not self._fields(data.item_attributes):
            return "an item table with text, such as titles or genres (--items)"
        return None

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        blocks, names = [], []
        for field, weight in self._fields(data.item_attributes).items():
            column = column_named(data.item_attributes, field, "item")
            counts, found = terms.counted(self._terms(field, column), len(column))
            blocks.append(weight * _tf_idf(counts))
            names.append(found)
        return Content(unit_rows(as_sparse(hstack(blocks))), names[0].append(names[1:]))

    def _fields(self, table: pd.DataFrame) -> dict[str, float]:
        if self.fields is not None and len(table.columns):
            return self.fields
        worded = (
            n
            for n in table.columns
            if kind_of(table[n]) in ("list", "category") or terms.is_prose(table[n])
        )
        return dict.fromkeys(sorted(worded), 1.0)

    def _terms(self, field: str, column: "pd.Series[Any]") -> terms.Terms:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        kind = kind_of(column)
        if kind in ("time", "vector"):
            raise InputError(f"Model 'tfidf' cannot read '{field}', a column of {kind}s.")
        if kind == "number":
            return terms.ranges(column, terms.range_edges(column))
        if kind != "text" or plain(field) in _PEOPLE:
            return terms.members(column, self.leading_cast if plain(field) in _CAST else None)
        rows, words = terms.words(column)
        telling = ~pd.Series(words, dtype="str").isin(ENGLISH_STOP_WORDS).to_numpy()
        return rows[telling], words.filter(telling)


def _tf_idf(counts: Sparse) -> Sparse:
    """Scaled so that long and short fields count alike, and a near-constant one little."""
    from sklearn.feature_extraction.text import TfidfTransformer

    if not counts.nnz:
        return counts
    transformer = TfidfTransformer(norm=None, sublinear_tf=True).fit(counts)
    weights = as_sparse(transformer.transform(counts))
    norms = row_norms(weights)
    # The idf of a term that every described item has.
    least = np.log((1 + len(norms)) / (1 + np.count_nonzero(norms))) + 1
    surprise = float(transformer.idf_[counts.indices].mean() - least)
    return weights * np.float32(np.clip(surprise / 2, 0.05, 1) / norms[norms > 0].mean())
