"""The study's sites, groups, stories, covariates, visits and genders, under whatever spelling a file gives them."""

from contextlib import suppress
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, ProtectedError, QuerySet, RestrictedError

from accounts.cipher import keyed_hash
from studies import founding
from studies.formats.values import fold
from studies.models import Covariate, Group, Import, Participant, Sample, Site, Story, Study, Visit
from studies.models.study import FormerName
from studies.participants import visits

MODELS: dict[str, Any] = {"site": Site, "group": Group, "story": Story, "covariate": Covariate}


class Names:
    def __init__(self, study: Study, language: str = "") -> None:
        """`study` may be unsaved. `language` is for the sites that are added."""
        self.study, self._language = study, language or study.language
        self.rows: dict[str, dict[str, Any]] = {kind: {} for kind in MODELS}  # by folded name
        self.by_number: dict[str, dict[int | None, str]] = {kind: {None: ""} for kind in MODELS}
        self.former: dict[tuple[str, str], str] = {}
        self._known: dict[tuple[str, str], str] = {}
        self._labels: dict[str, str] = {}  # by `visits.key`
        self.visit_order = visits.labels(study) if study.pk else []
        self.spelled, self.language_at = cache(self._spelled), cache(self._language_at)
        if not study.pk:
            return
        for kind, model in MODELS.items():
            for row in model.objects.filter(study=study):
                self._hold(kind, row)
        for label in self.visit_order:
            self._known["visit", fold(label)] = label
            self._labels.setdefault(visits.key(label), label)
        self.former = {(each.kind, each.spelling_hash): each.name for each in study.former_names.all()}

    def find(self, kind: str, name: str) -> Any:
        return self.rows[kind].get(fold(self.spelled(kind, name)))

    def row(self, kind: str, name: str | None) -> Any:
        """The site, group or story, which is added if the study lacks it. None for no name."""
        if not name:
            return None
        if row := self.find(kind, name):
            return row
        name = self.spelled(kind, name)
        if kind == "group":
            row = founding.add_group(self.study, name, from_upload=True)
        elif kind == "site":
            row = self.study.sites.create(name=name, language=self._language, from_upload=True)
        else:
            row = self.study.stories.create(name=name, from_upload=True)
        self._hold(kind, row)
        return row

    def _language_at(self, site: str) -> str:
        row = self.find("site", site)
        return row.language if row else self._language

    def _hold(self, kind: str, row: Any) -> None:
        self.rows[kind][fold(row.name)] = row
        self.by_number[kind][row.pk] = self._known[kind, fold(row.name)] = row.name

    def _spelled(self, kind: str, name: str) -> str:
        """As the study spells it, or else as it was first asked for."""
        if not name:
            return name
        if (kind, fold(name)) not in self._known and self.former:
            name = self.former.get((kind, _hash(kind, name)), name)
        if kind == "visit" and (kind, fold(name)) not in self._known:
            name = self._labels.setdefault(visits.key(name), visits.without_arm(name))
        return self._known.setdefault((kind, fold(name)), name)


def remember(study: Study, kind: str, old: str, new: str) -> None:
    """From now on, whatever says `old` means `new`."""
    former = FormerName.objects.filter(study=study, kind=kind)
    former.filter(spelling_hash=_hash(kind, new)).delete()
    former.filter(name=old).update(name=new)
    former.update_or_create(study=study, kind=kind, spelling_hash=_hash(kind, old), defaults={"name": new})


def removable(study: Study, kind: str) -> QuerySet:
    """The sites, groups or stories that only an upload added, and that no member has built on."""
    rows = MODELS[kind].objects.filter(study=study, from_upload=True)
    if kind == "site":
        return rows.filter(invitation=None, membership=None)
    return rows.filter(prompt="", word_list=False) if kind == "story" else rows


def prune(study: Study) -> None:
    """Remove those of them that nothing uses any longer."""
    people = Participant.objects.filter(study=study)
    unused = [
        *removable(study, "group").exclude(pk__in=people.exclude(group=None).values("group")),
        *removable(study, "site").exclude(pk__in=people.values("site")),
        *removable(study, "story").exclude(Exists(Sample.objects.filter(story=OuterRef("pk")))),
    ]
    for row in unused:
        with suppress(RestrictedError, ProtectedError), transaction.atomic():  # something else still points at it
            if isinstance(row, Site):
                Import.objects.filter(site=row, uploads=None).exclude(job=None).update(site=None)
            row.delete()


def holds_values(study: Study, covariate: str) -> bool:
    tables = (
        Participant.objects.filter(study=study),
        Visit.objects.filter(participant__study=study),
        Sample.objects.filter(participant__study=study),
    )
    columns = (rows.published().values_list("covariates", flat=True) for rows in tables)
    return any(covariate in held for column in columns for held in column.iterator())


def _hash(kind: str, name: str) -> str:
    return keyed_hash("former name", visits.key(name) if kind == "visit" else fold(name))
