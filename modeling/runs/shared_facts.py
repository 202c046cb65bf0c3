"""What a bundle holds about people. A run on its cohort sees just this, so that it can be repeated elsewhere."""

from collections.abc import Iterable

from django.db.models import QuerySet

from modeling.runs.cohorts import SampleRow
from studies import consent
from studies.exports.coarsening import Traits
from studies.exports.description import Description
from studies.exports.fields import STEPS
from studies.models import Audience, Participant, Purpose, Sample, Site, Study, Visit
from studies.participants import sealing

SHARING = (Purpose.ANALYSIS, Purpose.SHARING)
OTHER_SITES = "Unnamed sites"


def shareable(study: Study) -> QuerySet[Sample]:
    approved = Sample.objects.published().filter(review=Sample.Review.APPROVED).exclude(digest="")
    return approved.filter(participant__in=consent.permitted(study, *SHARING))


def people_of(study: Study) -> QuerySet[Participant]:
    sharing = study.participants.filter(pk__in=shareable(study).values("participant"))
    return sharing.exclude(pk__in=sealing.sealed(study))


class Facts(Description):
    def __init__(self, study: Study, *, coarsen: bool = True) -> None:
        self.participants = people_of(study)
        super().__init__(study, self.participants, Audience.OUTSIDE, coarsen=coarsen)

    def reduce(self, person: Participant, visits: Iterable[Visit]) -> None:
        """Change these objects, which must then not be saved, to what the bundle would say of them."""
        if described := self.people.get(person.pk):
            person.site = Site(pk=person.site_id, name=described.site or OTHER_SITES)
            person.gender, person.covariates = described.gender, described.covariates
            person.age = None if described.age is None else float(described.age)
            for visit in visits:
                visit.covariates = self.visits[visit.pk].covariates if visit.pk in self.visits else {}

    def reduced(self, person: int, row: SampleRow) -> SampleRow:
        return row._replace(story=self.stories.get(row.story or ""), order=self.order(person, row.order))

    def losses(self) -> list[str]:
        """What coarsening takes away, in sentences."""
        said = []
        if self.age_step != STEPS[self.allowed.standard.get("age", "years")]:
            said.append(f"Ages are rounded down to multiples of {self.age_step:g}.")
        for place, field in enumerate(Traits._fields):
            lost = sum(self.traits[pk][place] is None and exact[place] is not None for pk, exact in self.exact.items())
            if lost:
                said.append(f"The {field} is left out for {lost:,} of {len(self.exact):,} people.")
        return said
