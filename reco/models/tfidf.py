import re
import unicodedata
from typing import Literal

import numpy as np
import pandas as pd

from reco.arrays import sparse, transposed
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.attributes import kind_of
from reco.data.dataset import Dataset
from reco.errors import InputError, suggestion
from reco.scorers.content import Content

_WORD = re.compile(r"\w\w+")


class Tfidf(Model):
    """Items as unit vectors of TF-IDF weights, compared by cosine (Salton and Buckley, 1988).

    It needs no events about an item, so it can recommend new ones.
    """

    kind: Literal["tfidf"] = "tfidf"
    fields: tuple[str, ...] | None = None
    """The item table's columns to read. By default, all that hold text."""

    def missing(self, data: Dataset) -> str | None:
        if not self._columns(data.item_attributes):
            return "an item table with text, such as titles or genres (--items)"
        return None

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        from sklearn.feature_extraction.text import TfidfVectorizer

        table = data.item_attributes[self._columns(data.item_attributes)]
        documents = [_terms(cells) for cells in table.itertuples(index=False)]
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        # One made-up document keeps the vocabulary from being empty.
        matrix = vectorizer.fit_transform([*documents, [""]])[:-1]
        features = sparse(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
        return Content(features, transposed(features))

    def _columns(self, table: pd.DataFrame) -> list[str]:
        if self.fields is None or not len(table.columns):
            return [
                name
                for name in table.columns
                if kind_of(table[name]) in ("text", "category", "list")
            ]
        for name in self.fields:
            if name not in table.columns:
                raise InputError(
                    f"The item table has no '{name}'. {suggestion(name, table.columns)}"
                )
        return list(self.fields)


def _terms(cells: tuple[object, ...]) -> list[str]:
    texts = (str(cell) for cell in cells if isinstance(cell, str | list))
    return _WORD.findall(unicodedata.normalize("NFKC", " ".join(texts)).casefold())
