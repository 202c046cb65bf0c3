"""What a user may see and do. Every page, count and download fetches through `Access`; outsiders get 404."""

from collections import defaultdict
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import Http404

from accounts import audit
from accounts.models import AuditEvent, User
from studies import consent
from studies.consent.holds import OnHold
from studies.exports.fields import OLDEST, Allowed
from studies.models import (
    Audience,
    Erasure,
    Import,
    Invitation,
    Membership,
    Participant,
    Purpose,
    Role,
    Sample,
    Site,
    Study,
)
from studies.models.people import owned_by
from studies.participants import sealing
from studies.storage import page_cache
from studies.trail import events

M = TypeVar("M", bound=Model)
Rows = TypeVar("Rows", bound=QuerySet)
APPROVED = Q(review=Sample.Review.APPROVED)


class Right(Enum):
    VIEW = auto()  # aggregates, and shared runs
    ROWS = auto()  # coded participants and their samples; approved text
    CONTRIBUTE = auto()  # upload, correct and review; see identifiers and unreviewed text
    ANALYSE = auto()
    MANAGE = auto()  # members, consent, redaction, the audit trail, erasure, exports


RIGHTS = {
    Role.ADMINISTRATOR: {Right.VIEW, Right.ROWS, Right.CONTRIBUTE, Right.MANAGE},
    Role.CONTRIBUTOR: {Right.VIEW, Right.ROWS, Right.CONTRIBUTE},
    Role.ANALYST: {Right.VIEW, Right.ROWS, Right.ANALYSE},
    Role.REVIEWER: {Right.VIEW},
}


class Access:
    """One user's rights in one study. Each right holds at some sites, or at all."""

    def __init__(self, user: User, study: Study, memberships: list[Membership]) -> None:
        self.user, self.study = user, study
        page_cache.note_opened(study.pk)
        self._sites: dict[Right, set[int | None]] = defaultdict(set)
        for membership in memberships:
            for right in RIGHTS[Role(membership.role)]:
                self._sites[right].add(membership.site_id)

    def may(self, right: Right, site_id: int | None = None) -> bool:
        """At this site; without one, at any."""
        return self.everywhere(right) or (site_id in self._sites[right] if site_id else bool(self._sites[right]))

    def everywhere(self, right: Right) -> bool:
        return None in self._sites[right]

    def require(self, allowed: bool) -> None:
        if not allowed:
            audit.record(self.user, "access.denied", self.study.pk)
            raise Http404

    def get(self, visible: QuerySet[M], **lookup: Any) -> M:
        record = visible.filter(**lookup).first()
        self.require(record is not None)
        assert record is not None
        return record

    @property
    def can(self) -> dict[str, bool]:
        """For templates: `access.can.analyse`, `access.can.manage_everywhere`."""
        rights = {right.name.lower(): self.may(right) for right in Right}
        return rights | {"manage_everywhere": self.everywhere(Right.MANAGE)}

    def sites(self, right: Right) -> QuerySet[Site]:
        return self.study.sites.filter(self._at(right, "pk"))

    def participants(self, right: Right) -> QuerySet[Participant]:
        """A site and its administrators see everyone there; others see only those who consent to analysis."""
        people = Participant.objects.published().filter(self._at(right, "site"), study=self.study)
        if self.everywhere(Right.CONTRIBUTE):
            return people
        return people.filter(self._at(Right.CONTRIBUTE, "site") | consent.holding(Purpose.ANALYSIS))

    def age(self, participant: Participant) -> str:
        """Beyond the participant's site, an age over 89 is an identifier."""
        if participant.age is None:
            return ""
        hidden = participant.age >= OLDEST and not self.may(Right.CONTRIBUTE, participant.site_id)
        return f"{OLDEST} or more" if hidden else f"{round(participant.age, 1):g}"

    def covariates(self, participant: Participant, values: dict[str, Any]) -> dict[str, Any]:
        """Beyond the participant's site, only those that may go into analysts' tables, since any could identify."""
        return values if self.may(Right.CONTRIBUTE, participant.site_id) else self._allowed.values(values)

    @cached_property
    def _allowed(self) -> Allowed:
        return Allowed(self.study, Audience.TABLES)

    def samples(self, right: Right) -> QuerySet[Sample]:
        return self._samples_of(self.participants(right))

    def readable_samples(self) -> QuerySet[Sample]:
        """Those whose redacted text may be shown: unreviewed text stays at its site."""
        return self.samples(Right.ROWS).filter(self._readable)

    def quotable_samples(self) -> QuerySet[Sample]:
        """Those that a result may quote: the readable ones, and approved text with consent to quotation."""
        usable = consent.permitted(self.study, Purpose.ANALYSIS).exclude(pk__in=sealing.sealed(self.study))
        agreed = usable.filter(self._at(Right.VIEW, "site"), consent.holding(Purpose.QUOTATION))
        return self._samples_of(usable).filter(self._readable | (owned_by(agreed, self.study) & APPROVED))

    def recordings(self) -> QuerySet[Sample]:
        """The samples whose recordings may be heard: a voice is an identifier, so it stays at its site."""
        voiced = self.participants(Right.CONTRIBUTE).filter(consent.holding(Purpose.VOICE))
        return self._samples_of(voiced).filter(recording__isnull=False)

    def imports(self) -> QuerySet[Import]:
        return self.study.imports.filter(self._at(Right.CONTRIBUTE, "site"))

    def erasures(self) -> QuerySet[Erasure]:
        return self.study.erasures.filter(self._at(Right.MANAGE, "site"), other_id=False)

    def memberships(self) -> QuerySet[Membership]:
        return self.study.memberships.filter(self._at(Right.MANAGE, "site"))

    def invitations(self) -> QuerySet[Invitation]:
        return self.study.invitations.filter(self._at(Right.MANAGE, "site"))

    def audit_events(self) -> QuerySet[AuditEvent]:
        """A site's administrator sees the events on that site's records."""
        return events.of_study(self.study).filter(self._at(Right.MANAGE, "site_id"))

    def runs(self, runs: Rows, *, in_full: bool = False) -> Rows:
        """Runs on sites where the user is an analyst; unless `in_full`, shared runs too, to be seen in aggregate."""
        runs = runs.filter(study=self.study)
        if self.everywhere(Right.ANALYSE):
            return runs
        beyond = runs.filter(sites__in=self.study.sites.exclude(self._at(Right.ANALYSE, "pk")))
        own = Q(pk__in=runs.exclude(pk__in=beyond)) if self.may(Right.ANALYSE) else Q(pk__in=[])
        return runs.filter(own if in_full else own | Q(shared=True))

    @property
    def _readable(self) -> Q:
        return self._at(Right.CONTRIBUTE, "participant__site") | (self._at(Right.ROWS, "participant__site") & APPROVED)

    def _samples_of(self, people: QuerySet[Participant]) -> QuerySet[Sample]:
        return Sample.objects.published().filter(owned_by(people, self.study))

    def _at(self, right: Right, site_field: str) -> Q:
        # An empty Q would vanish from an "or", so "everywhere" is spelled out.
        return Q(pk__isnull=False) if self.everywhere(right) else Q(**{f"{site_field}__in": self._sites[right]})


def to(user: Any, slug: str, right: Right = Right.VIEW, *, everywhere: bool = False) -> Access:
    study = Study.objects.filter(slug=slug).select_related("hold").first()
    if study is None:
        raise Http404
    access = Access(user, study, list(study.memberships.filter(user=user)))
    access.require(access.everywhere(right) if everywhere else access.may(right))
    keeps_records = access.may(Right.MANAGE) and right not in (Right.VIEW, Right.ANALYSE)
    if (hold := getattr(study, "hold", None)) and not keeps_records:  # who has to enter the withdrawals
        raise OnHold(hold)
    return access


def studies(user: Any) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=Membership.objects.filter(user=user).values("study"))
