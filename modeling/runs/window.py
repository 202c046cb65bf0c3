"""Keep only the samples of some days before each participant's index date."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.utils import timezone

from loquela.errors import UserError
from modeling.records.config import RunConfig
from modeling.runs.cohorts import SampleRow
from modeling.runs.config import person_level, plan_of
from studies.formats import values
from studies.formats.records import Unreadable
from studies.formats.values import dates
from studies.models import Study

DAY = 86_400
DRAWS = 100


class Window:
    def __init__(self, study: Study, config: RunConfig) -> None:
        options = plan_of(config).options
        self.length, self.seed, self.has_controls = options["window"] * DAY, options["seed"], len(config.classes) == 2
        wanted = values.fold(options["index_date"])
        if bool(self.length) != bool(wanted):
            raise UserError("A window needs both its days (window) and the column of the date it ends on (index_date).")
        columns = [each.name for each in person_level(study.covariates) if not each.numeric] if wanted else []
        self.column = next((name for name in columns if values.fold(name) == wanted), "")
        if wanted and not self.column:
            raise UserError(
                f'The participants have no column of dates "{options["index_date"]}". '
                f"Their columns of text are: {', '.join(columns) or 'none'}."
            )

    def keep(
        self, rows: list[SampleRow], person: int, label: int | None, facts: Mapping[str, Any]
    ) -> tuple[list[SampleRow], str]:
        """The person's samples in the window, and why there are none. The index date itself lies outside it."""
        if not self.length:
            return rows, ""
        dated = [row for row in rows if row.date is not None]
        times = np.array([row.date for row in dated])
        if not dated:
            return [], "No dated sample"
        if typed := facts.get(self.column):
            try:
                index = dates.read(typed, "")
            except Unreadable:
                return [], "Their index date is not written as year-month-day"
            ends = [(index if timezone.is_aware(index) else timezone.make_aware(index)).timestamp()]
        elif label == 0 and self.has_controls:
            # Anywhere within their timeline. One that is shorter than the window is taken whole.
            last = times.max() + 1
            rng = np.random.default_rng([self.seed, person])
            ends = [*rng.uniform(min(times.min() + self.length, last), last, DRAWS), last]
        else:
            return [], "No index date"
        for end in ends:
            if len(inside := np.flatnonzero((times >= end - self.length) & (times < end))):
                return [dated[n] for n in inside], ""
        return [], "No sample in the window"
