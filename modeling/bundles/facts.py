"""What a bundle holds about people. A run on its cohort sees just this, so that it can be repeated elsewhere."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from modeling.recipe import person_level
from studies import consent, exporting, sealing
from studies.models import Participant, Purpose, Sample, Study, Visit

SHARING = (Purpose.ANALYSIS, Purpose.SHARING)


def shareable(study: Study) -> QuerySet[Sample]:
    approved = Sample.objects.published().filter(review=Sample.Review.APPROVED).exclude(digest="")
    return approved.filter(participant__in=consent.permitted(study, *SHARING))


def people_of(study: Study) -> QuerySet[Participant]:
    sharing = study.participants.filter(pk__in=shareable(study).values("participant"))
    return sharing.exclude(pk__in=sealing.sealed(study))


class Facts:
    """People and visits as exports describe them: without rare or date-like text, and with days for dates."""

    def __init__(self, study: Study) -> None:
        self.people = people_of(study)
        self.covariates: list[Any] = person_level(study.covariates)
        names = [each.name for each in self.covariates]
        self.described = {row["participant"]: row for row in exporting.participants(self.people, covariates=names)}
        visits = Visit.objects.published().filter(participant__in=self.people)
        in_order = visits.order_by("participant__code", "date", "pk")  # that of the export's rows
        self.visits = dict(zip(in_order, exporting.visits(self.people, names), strict=True))

    def values(self, row: dict[str, Any]) -> dict[str, Any]:
        found = {each.name: row.get(f"{each.name} (covariate)", row.get(each.name)) for each in self.covariates}
        return {name: value for name, value in found.items() if value is not None}

    def reduce(self, person: Participant, visits: Iterable[Visit]) -> None:
        """Change these objects, which must then not be saved, to what the bundle would say of them."""
        if person.code in self.described:
            person.age, person.covariates = capped(person.age), self.values(self.described[person.code])
            for visit in visits:
                visit.covariates = self.values(self.visits.get(visit, {}))


def capped(age: float | None) -> float | None:
    """Fractions are kept, since children's months matter."""
    return None if age is None else min(age, float(exporting.OLDEST))
