"""The transformers whose whole fitted state is a list of names, so that a model file can stand in for fitting them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Floats, objects
from modeling.classifiers.base import Setup
from modeling.representations.acoustic import SENTENCE_FEATURES, MeanVoice
from modeling.representations.base import Representation, Row
from modeling.representations.categories import CategoryShares
from modeling.representations.counts import RawCounts, TfIdf
from modeling.representations.measured import Measured
from modeling.representations.personal import PersonalTerms
from modeling.representations.pooled import Pooled
from modeling.representations.reading import States, Surprisal
from modeling.representations.table import Table

_FIND_BY_NAME = (RawCounts, PersonalTerms, Measured)  # they read whichever features `names_` lists
_READ_ALL = (CategoryShares, MeanVoice, Pooled, States, Surprisal)


def innermost(transformer: Any) -> Any:
    """Without the norms and clipping around it, which a model file holds as steps."""
    return innermost(transformer.inner) if hasattr(transformer, "inner") else transformer


def is_portable(representation: Representation, setup: Setup) -> bool:
    transformer = innermost(representation.build(setup))
    return representation.row is Row.PARTICIPANT and isinstance(transformer, _FIND_BY_NAME + _READ_ALL)


class Reader:
    """Gives the named features of any cohort's rows. One that the rows lack is missing, or for a count 0."""

    def __init__(
        self, representation: Representation, setup: Setup, counts: bool, names: list[str], idf: Sequence[float] | None
    ) -> None:
        build = representation.build_counts if counts else representation.build
        transformer = innermost(build(setup)) if build and is_portable(representation, setup) else None
        if transformer is None or isinstance(transformer, TfIdf) != (idf is not None):
            raise UserError(f'The model\'s part "{representation.key}" is not one that this installation can read.')
        self.transformer: Any = transformer
        self.names = names
        if isinstance(transformer, _FIND_BY_NAME):
            self.transformer.names_, self.transformer._source = objects(names), None
        if isinstance(transformer, TfIdf):
            transformer.idf_ = np.array(idf)
        if isinstance(transformer, Pooled):
            transformer.names_ = objects(transformer.measures.defined)
        if isinstance(transformer, MeanVoice):
            transformer.known_ = np.ones(len(SENTENCE_FEATURES), dtype=bool)

    def read(self, rows: Table) -> Any:
        if isinstance(self.transformer, States):
            self.transformer.fit(rows)  # which learns only how many states there are
        X = self.transformer.transform(rows)
        if isinstance(self.transformer, _FIND_BY_NAME):
            return X
        places = {name: place for place, name in enumerate(self.transformer.get_feature_names_out())}
        return np.pad(X, ((0, 0), (0, 1)), constant_values=np.nan)[:, [places.get(name, -1) for name in self.names]]

    def known_share(self, rows: Table) -> Floats:
        """For a vocabulary: the terms that the model knows, for each word of a row's."""
        return self.transformer.tallies(rows).sum(axis=1, dtype=float) / np.maximum(rows.words, 1)
