"""Rename or remove a covariate. Its values stand under its name, in encrypted fields of three tables."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from jobs.batches import batched
from studies.corrections import merging
from studies.corrections.facts import COVARIATE
from studies.corrections.names import Names
from studies.models import Covariate, Participant, Sample, Study, Visit
from studies.models.people import Statement


@transaction.atomic
def rename(study: Study, old: str, new: str) -> None:
    """Where its values stand."""
    merging.require_quiet(study)
    for row in _holders(study, old):
        row.covariates = {new if name == old else name: value for name, value in row.covariates.items()}
        row.save(update_fields=["covariates"])


@transaction.atomic
def remove(covariate: Covariate) -> None:
    """With every value, also those that were kept for undoing, since it may have held identifiers."""
    study, known = covariate.study, Names(covariate.study)
    merging.require_quiet(study)
    for row in _holders(study, covariate.name):
        del row.covariates[covariate.name]
        row.save(update_fields=["covariates"])
    for statement in _all(Statement.objects.filter(participant__study=study)):
        said = statement.content
        inherited = [values for *_, values in said["inherited"]]
        theirs = [
            (values, name)
            for values in (said["person"], *said["visits"].values(), *said["samples"].values(), *inherited)
            for name in values
            if name.startswith(COVARIATE) and known.find("covariate", name.removeprefix(COVARIATE)) == covariate
        ]
        for values, name in theirs:
            del values[name]
        if theirs:
            statement.save(update_fields=["content"])
    study.former_names.filter(kind="covariate", name=covariate.name).delete()
    covariate.delete()


def _holders(study: Study, name: str) -> Iterator[Any]:
    tables = (
        Participant.objects.filter(study=study),
        Visit.objects.filter(participant__study=study),
        Sample.objects.filter(participant__study=study),
    )
    return (row for rows in tables for row in _all(rows.only("covariates")) if name in row.covariates)


def _all(rows: Any) -> Iterator[Any]:
    """Without holding a cursor open while they are written to."""
    for part in batched(list(rows.values_list("pk", flat=True))):
        yield from rows.filter(pk__in=part)
