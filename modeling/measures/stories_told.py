"""Compare people on the same tasks. A story that only some groups told would pass for a difference between them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modeling.arrays import membership, objects
from modeling.measures.sample_values import SampleValues
from studies.exports.masking import SMALLEST_SHOWN

STORIES = "\0stories"  # the covariate that says which of the uneven stories a row's person told
UNEVEN = 0.5  # the gap between two levels in the share of their people who told a story


class Evened(NamedTuple):
    values: SampleValues
    left_out: list[str]  # stories


def evened(values: SampleValues, facet: str) -> Evened:
    """Without the stories that the facet's levels told very unevenly.

    If that would cost a level most of its people, they stay, and the values gain the covariate `STORIES`.
    """
    table = values.table
    stories, story = np.unique(table.story, return_inverse=True)
    if len(stories) < 2:
        return Evened(values, [])
    _, first, person = np.unique(table.person, return_index=True, return_inverse=True)
    told = (membership(person, len(first)) @ membership(story, len(stories)).T) > 0
    level_of = getattr(table, facet)[first]
    levels = [level_of == name for name in set(level_of) - {""}]
    levels = [members for members in levels if members.sum() >= SMALLEST_SHOWN]
    if len(levels) < 2:
        return Evened(values, [])
    uneven = np.ptp([told[members].sum(axis=0) / members.sum() for members in levels], axis=0) > UNEVEN
    if not uneven.any():
        return Evened(values, [])
    has_others = told[:, ~uneven].sum(axis=1) > 0
    if all(has_others[members].mean() >= 0.5 for members in levels):
        return Evened(values.take(~uneven[story]), stories[uneven].tolist())
    theirs = objects(str(row) for row in told[:, uneven].toarray().tolist())[person]
    return Evened(replace(values, table=replace(table, covariates=table.covariates | {STORIES: theirs})), [])


def in_words(left_out: Sequence[str], facet: str = "group") -> str:
    if not left_out:
        return ""
    names = ", ".join(name or "samples without a story" for name in left_out)
    return f"Left out, because not every {facet} gave {'it' if len(left_out) == 1 else 'them'}: {names}."
