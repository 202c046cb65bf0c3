"""Make one participant of two, or one name of two spellings."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, Model

from accounts import audit
from accounts.audit import Actor
from jobs.batches import batched
from jobs.models import Job
from loquela.errors import UserError
from studies import consent
from studies.corrections import dossiers, facts, history, names, writing
from studies.corrections.dossiers import Dossier
from studies.corrections.facts import DESCRIBED, Facts
from studies.corrections.names import Names
from studies.formats.values import fold
from studies.models import Import, ListedTerm, Participant, Recording, Sample, Site, Study, Visit
from studies.models.people import Alias, Statement, id_hash, id_key
from studies.participants import identity, visits
from studies.review import redacting

KINDS = ("site", "group", "story", "visit", "gender")
_LEARNED = ("modeling",)  # a run keeps its people as it found them


def require_quiet(study: Study) -> None:
    if study.imports.filter(job__state__in=Job.ACTIVE).exclude(step=Import.Step.PREVIEW).exists():
        raise UserError("An upload is being imported or undone. Try again when it has ended.")


@transaction.atomic
def merge_people(kept: Participant, other: Participant, by: Actor) -> None:
    """`kept` gains the other's samples, visits and consent, and whatever details it lacks."""
    require_quiet(kept.study)
    known = Names(kept.study)
    list(Participant.objects.filter(pk__in=[kept.pk, other.pk]).select_for_update().only("pk"))
    both = {each.participant.pk: each for each in dossiers.load([kept.pk, other.pk], known)}
    if len(both) < 2:
        raise UserError("Choose two different participants who are both still in the study.")
    ours, theirs = both[kept.pk], both[other.pk]
    ended = set().union(*consent.ended(both).values())
    Statement.objects.bulk_create(each for dossier in both.values() for each in history.catch_up(dossier, known))
    twins = _twins(ours, theirs)
    whole = facts.completed(_combined(ours, theirs, twins), known.visit_order, "")
    _drop_twins(theirs, twins)
    for label, visit in theirs.visits.items():
        if label in ours.visits:
            _absorb(ours.visits[label], visit)
    audit.record(by, "participant.merge", kept.study_id, kept, code=other.code)
    ids = {name: getattr(theirs.participant, name) for name in ("code", "local_id", "local_id_hash", "id_key", "site")}
    _absorb(ours.participant, theirs.participant)
    Alias.objects.create(participant=kept, **ids)
    if revived := ended - consent.ended([kept.pk])[kept.pk]:
        raise UserError(
            f"One of them has withdrawn or refused consent to {min(revived)}, and the other gave it later. "
            "Record what holds for both before you merge them."
        )
    writing.write(dossiers.load([kept.pk], known)[0], whole, known)
    redacting.refresh([kept.pk])
    names.prune(kept.study)


def spellings(study: Study, kind: str) -> list[str]:
    if kind == "visit":
        return visits.labels(study)
    if kind == "gender":
        return sorted(set(study.participants.published().exclude(gender="").values_list("gender", flat=True)))
    return list(names.MODELS[kind].objects.filter(study=study).values_list("name", flat=True))


@transaction.atomic
def merge_names(study: Study, kind: str, old: str, new: str, by: Actor) -> None:
    """For a visit or a gender, `new` need not exist yet. Files that still say `old` are read as `new` from now on."""
    require_quiet(study)
    if kind == "gender":
        study.participants.filter(gender=old).update(gender=new)
    elif kind == "visit":
        _merge_visits(study, old, new)
    else:
        source, target = (names.MODELS[kind].objects.get(study=study, name=name) for name in (old, new))
        if kind == "site":
            _move_ids(source, target)
        if kind == "story":
            target.prompt, target.word_list = target.prompt or source.prompt, target.word_list or source.word_list
        target.from_upload &= source.from_upload
        target.save()
        _repoint(source, target)
        source.delete()
        Visit.objects.filter(participant__study=study, group=F("participant__group")).update(group=None)
    names.remember(study, kind, old, new)
    regroup(study)
    audit.record(by, "name.merge", study.pk, study, kind=kind)


def order_visits(study: Study, labels: list[str]) -> None:
    """With no labels, their dates decide again."""
    require_quiet(study)
    study.visit_order = labels
    study.save(update_fields=["visit_order"])
    regroup(study)


def regroup(study: Study, person: int | None = None) -> None:
    """After a change to visits or their order: a person's group is the one that they had at the first."""
    visits.arrange(study)
    known = Names(study)
    changed = Visit.objects.published().filter(participant__study=study).exclude(group=None)
    people = [person] if person else set(changed.values_list("participant", flat=True))
    for dossier in (each for part in batched(people, 100) for each in dossiers.load(part, known)):
        described = {label: values | {DESCRIBED: True} for label, values in dossier.facts.visits.items()}
        writing.write(dossier, facts.completed(replace(dossier.facts, visits=described), known.visit_order, ""), known)


def _twins(ours: Dossier, theirs: Dossier) -> dict[int, int]:
    """Each of their samples that is one of ours over again, with ours."""
    waiting = {sample.pk: sample for sample in ours.samples}
    by_content: dict[Any, list[int]] = {}
    for sample in ours.samples:
        by_content.setdefault(sample.text or sample.values.get("recording"), []).append(sample.pk)
    twins = {}
    for sample in theirs.samples:
        for pk in by_content.get(sample.text or sample.values.get("recording", ""), []):
            shared = sample.values.keys() & waiting[pk].values.keys() if pk in waiting else None
            telling = ("visit", "story", "date", "order", "recording")
            if shared is not None and all(sample.values[n] == waiting[pk].values[n] for n in telling if n in shared):
                twins[sample.pk] = waiting.pop(pk).pk
                break
    return twins


def _combined(ours: Dossier, theirs: Dossier, twins: dict[int, int]) -> Facts:
    whole = Facts(theirs.facts.person | ours.facts.person)
    for side in (theirs.facts, ours.facts):
        sampled = {values.get("visit", "") for values in side.samples.values()}
        for label, values in side.visits.items():
            described = {DESCRIBED: True} if label not in sampled and (label or values) else {}
            whole.visits[label] = whole.visits.get(label, {}) | values | described
        for pk, values in side.samples.items():
            whole.samples[twins.get(pk, pk)] = whole.samples.get(twins.get(pk, pk), {}) | values
    return whole


def _drop_twins(theirs: Dossier, twins: dict[int, int]) -> None:
    """What was said of them is from now on said of ours."""
    for statement in theirs.statements:
        said = statement.content
        said["samples"] = {twins.get(pk, pk): values for pk, values in said["samples"].items()}
        said["exceptions"] = [[twins.get(subject, subject), name] for subject, name in said["exceptions"]]
        statement.save(update_fields=["content"])
    for twin in Sample.objects.filter(pk__in=twins):
        ours = twins[twin.pk]
        for rows in (twin.spare_texts, twin.spare_recordings, ListedTerm.objects.filter(sample=twin)):
            rows.update(sample=ours)
        if not Recording.objects.filter(sample=ours).exists():
            Recording.objects.filter(sample=twin).update(sample=ours)
        if twin.batch_id is None:
            Sample.objects.filter(pk=ours).update(batch=None)
        Sample.objects.filter(pk=twin.pk).delete()


def _absorb(kept: Participant | Visit, other: Participant | Visit) -> None:
    if other.batch_id is None:  # it was made by hand, so undoing an upload must not remove it
        type(kept).objects.filter(pk=kept.pk).update(batch=None)
    _repoint(other, kept, apart_from=_LEARNED)
    type(other).objects.filter(pk=other.pk).delete()


def _repoint(old: Model, new: Model, apart_from: Collection[str] = ()) -> None:
    """Whatever points at `old` points at `new`, unless that has the same already."""
    relations: list[Any] = [each for each in old._meta.get_fields(include_hidden=True) if each.one_to_many]
    for relation in relations:
        model, name = relation.related_model, relation.field.name
        if model._meta.app_label in apart_from:
            continue
        rows = model._base_manager.filter(**{name: old})
        if not _updated(rows, name, new):
            for pk in list(rows.values_list("pk", flat=True)):
                _updated(rows.filter(pk=pk), name, new)


def _updated(rows: Any, name: str, new: Model) -> bool:
    try:
        with transaction.atomic():
            rows.update(**{name: new})
    except IntegrityError:
        return False
    return True


def _merge_visits(study: Study, old: str, new: str) -> None:
    everyone = Visit.objects.filter(participant__study=study)
    labels = set(everyone.values_list("label", flat=True))
    sources = everyone.filter(label__in=[label for label in labels if fold(label) == fold(old)])
    targets = everyone.filter(label__in=[label for label in labels if fold(label) == fold(new) != fold(old)])
    for kept in targets.filter(participant__in=sources.values("participant")).select_related("participant"):
        for other in sources.filter(participant=kept.participant_id):
            kept.date, kept.covariates = kept.date or other.date, other.covariates | kept.covariates
            if not kept.assessed:
                kept.assessed, kept.group = other.assessed, other.group
            kept.save()
            _absorb(kept, other)
    sources.update(label=new)
    study.visit_order = list(dict.fromkeys(new if fold(label) == fold(old) else label for label in study.visit_order))
    study.save(update_fields=["visit_order"])


def _move_ids(source: Site, target: Site) -> None:
    """The hashes of ids are made with their site's number."""
    if source.erasure_set.exists():
        raise UserError(
            f"Participants of {source} have been erased, and their ids stay blocked only at that site. "
            f"Merge {target} into {source} instead, and rename it afterwards."
        )
    for model in (Participant, Alias):
        rows: list[Any] = list(model._base_manager.filter(site=source))
        for part in batched(rows):
            matches = identity.match([(target.pk, row.local_id) for row in part], Participant.objects.all())
            for row in part:
                match = matches.get((target.pk, row.local_id), identity.Match())
                owner = row.pk if model is Participant else row.participant_id
                if match.erasures or any(each.pk != owner for each in match.participants):
                    raise UserError(
                        f"The id of {row.code} is used at {target} too. Merge the two participants first, "
                        "or give one of them another id."
                    )
                if match and model is Participant:  # they were merged with their double there
                    row.aliases.filter(site=target, id_key=id_key(target.pk, row.local_id)).delete()
                elif match:
                    row.delete()
                row.local_id_hash, row.id_key = id_hash(target.pk, row.local_id), id_key(target.pk, row.local_id)
            model._base_manager.bulk_update([row for row in part if row.pk], ["local_id_hash", "id_key"])
    for batch in source.study.imports.only("options"):
        if source.pk in (batch.options["sites"] or ()):
            batch.options["sites"] = sorted({*batch.options["sites"], target.pk} - {source.pk})
            batch.save(update_fields=["options"])
    for membership in source.membership_set.all():
        if target.membership_set.filter(user=membership.user_id, role=membership.role).exists():
            membership.delete()
