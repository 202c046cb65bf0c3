"""The sets of measures that a study has: those that are built in, and one for each uploaded table."""

from features.extractor import MeasureSet
from features.registry import MEASURE_SETS
from features.tables import extractor as uploaded
from features.tables import lookup
from loquela.errors import UserError
from studies.formats.values import fold


def of(study_id: int) -> dict[str, MeasureSet]:
    tables = map(uploaded.measure_set, lookup.names_in(study_id))
    return MEASURE_SETS | {each.key: each for each in tables}


def named(study_id: int, name: str) -> MeasureSet:
    """By its key. A table's name will do too."""
    sets = of(study_id)
    by_key = {fold(key): each for key, each in sets.items()}
    if chosen := by_key.get(fold(name)) or by_key.get(fold(uploaded.PREFIX + name)):
        return chosen
    raise UserError(f'There is no set of measures "{name}". Use one of: {", ".join(sets)}.')
