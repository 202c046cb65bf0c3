"""Bring a participant's rows into line with the statements about them."""

from datetime import UTC, date, datetime
from typing import Any

from accounts.cipher import keyed_hash
from studies.corrections import history
from studies.corrections.dossiers import Dossier
from studies.corrections.facts import COVARIATE, NAME, Facts, Values, text_mark, unprefixed
from studies.corrections.names import Names
from studies.models import Participant, Recording, Sample, Visit
from studies.models.files import OwnedFile, new_path
from studies.models.people import id_hash
from studies.models.samples import MACHINE, SpareRecording, SpareText
from studies.participants import identity
from studies.review import redacting

# A text that comes back brings its redaction and its review along.
_OF_A_TEXT = ("original", "turns", *redacting.SPAN_FIELDS, "redacted", "review", "risk", "language", "transcriber")
_OF_EVERY_SAMPLE = {"visit", "story", "date", "order", "language", "text"}


def fill_person(person: Participant, facts: Facts, names: Names) -> Participant:
    values = facts.person
    person.site, person.group = names.row("site", values["site"]), names.row("group", values.get("group"))
    person.gender, person.age, person.split = values.get("gender", ""), values.get("age"), values.get("split", "")
    person.covariates, person.known_names = unprefixed(COVARIATE, values), list(unprefixed(NAME, values))
    person.identify(values["id"], values.get("family", ""))
    return person


def fill_visit(visit: Visit, facts: Facts, label: str, names: Names) -> Visit:
    values, usual = facts.visits[label], facts.person.get("group")
    visit.date = date.fromisoformat(values["date"]) if "date" in values else None
    visit.group = names.row("group", values.get("group")) if values.get("group") != usual else None
    visit.assessed = "group" in values if label else bool(usual)
    visit.covariates = unprefixed(COVARIATE, values)
    return visit


def sample_columns(values: Values, names: Names) -> dict[str, Any]:
    """All but its visit, its text and its recording."""
    return {
        "story_id": names.row("story", values["story"]).pk if "story" in values else None,
        "date": datetime.fromtimestamp(values["date"], UTC) if "date" in values else None,
        "order": values.get("order"),
        "language": values["language"],
        "transcriber": values.get("transcriber", ""),
        "interviewer": values.get("interviewer", ""),
        "covariates": {} if values.keys() <= _OF_EVERY_SAMPLE else unprefixed(COVARIATE, values),
    }


def recording_digest(sound_hash: str, values: Values) -> str:
    """The turns say which of the sound is the participant's, so its features depend on them too."""
    return keyed_hash("recording", sound_hash, values.get("text"))


def write(dossier: Dossier, facts: Facts, names: Names) -> None:
    """Make the rows say `facts`. Samples that these do not name are left alone. Replaced texts then await redaction."""
    person, before = dossier.participant, dossier.facts
    if not _may_have_id(person, facts, names):
        facts.person |= {"site": before.person["site"], "id": before.person["id"]}
    if facts.person != before.person:
        fill_person(person, facts, names).save()
        person.aliases.filter(local_id_hash=person.local_id_hash).delete()
    rows = dict(dossier.visits)
    for label in facts.visits:
        if label not in rows:
            makers = (each.batch_id for each in dossier.statements if label in history.subjects(each, names))
            rows[label] = Visit(participant=person, label=label, batch_id=next(makers, person.batch_id))
        if facts.visits[label] != before.visits.get(label) or facts.person.get("group") != before.person.get("group"):
            fill_visit(rows[label], facts, label, names).save()
    changed = [pk for pk, values in facts.samples.items() if values != before.samples[pk]]
    for pk in changed:
        values = facts.samples[pk]
        _write_sample(pk, before.samples[pk], values, rows[values.get("visit", "")], names)
    Visit.objects.filter(pk__in=[row.pk for label, row in rows.items() if label not in facts.visits]).delete()
    if changed or _identifiers(facts) != _identifiers(before):
        redacting.refresh([person.pk])


def drop_spares(dossier: Dossier) -> None:
    """Those that no statement speaks of any longer."""
    said = {
        (pk, values[name])
        for statement in dossier.statements
        for pk, values in statement.content["samples"].items()
        for name in ("text", "recording")
        if name in values
    }
    for text in SpareText.objects.filter(sample__participant=dossier.participant):
        if (text.sample_id, _mark(text)) not in said:
            text.delete()
    for recording in SpareRecording.objects.filter(sample__participant=dossier.participant):
        if (recording.sample_id, recording.sound_hash) not in said:
            recording.delete()


def _identifiers(facts: Facts) -> list[Any]:
    return [facts.person["id"], facts.person.get("family"), unprefixed(NAME, facts.person)]


def _may_have_id(person: Participant, facts: Facts, names: Names) -> bool:
    """Someone else may have been given it since, or been erased under it."""
    site, local_id = names.find("site", facts.person["site"]), facts.person["id"]
    if not site or id_hash(site.pk, local_id) == person.local_id_hash:
        return True
    return not identity.match([(site.pk, local_id)], Participant.objects.exclude(pk=person.pk))


def _write_sample(pk: int, before: Values, values: Values, visit: Visit, names: Names) -> None:
    sample = Sample.objects.select_for_update().get(pk=pk)
    redacted_in = sample.language
    if before.get("text") != values.get("text"):
        redacted_in = _swap_text(sample, values.get("text"))
    machine = sample.transcriber if sample.is_machine_made else ""
    for name, value in sample_columns(values, names).items():
        setattr(sample, name, value)
    if machine or sample.transcriber.startswith(MACHINE):  # that mark comes and goes with the text
        sample.transcriber = machine
    sample.visit = visit
    if redacted_in == sample.language:
        sample.set_redacted(sample.redacted)
        sample.save()
    else:
        redacting.reset(sample)
    if before.get("recording") != values.get("recording"):
        _swap_recording(sample, values.get("recording"))
    if "recording" in values and any(before.get(name) != values.get(name) for name in ("text", "recording")):
        Recording.objects.filter(sample=sample).update(digest=recording_digest(values["recording"], values))


def _swap_text(sample: Sample, mark: bytes | None) -> str:
    """Returns the language in which the text has been redacted, if it has."""
    spares = [spare for spare in sample.spare_texts.order_by("-pk") if _mark(spare) == mark]
    if mark and not spares:
        return sample.language
    content = spares[0].content if mark else {"original": "", "turns": []}
    SpareText.objects.filter(pk__in=[spare.pk for spare in spares]).delete()
    recording = Recording.objects.filter(sample=sample)  # whether it can be measured may depend on the text's times
    if sample.original:
        held = {name: getattr(sample, name) for name in _OF_A_TEXT}
        SpareText.objects.create(sample=sample, content=held | (recording.values("fault").first() or {}))
    if "fault" in content:
        recording.filter(fault__in=["", "shared"]).update(fault="shared" if content.pop("fault") == "shared" else "")
    for name, value in content.items():
        setattr(sample, name, value)
    return sample.language if content.get("redacted") is not None else ""


def _mark(spare: SpareText) -> bytes | None:
    return text_mark(spare.content["original"], spare.content["turns"])


def _swap_recording(sample: Sample, sound_hash: str | None) -> None:
    spare = sample.spare_recordings.filter(sound_hash=sound_hash or "").first()
    if sound_hash and not spare:
        return
    if current := Recording.objects.filter(sample=sample).first():
        SpareRecording.objects.create(sample=sample, **_take_file(current))
    if spare:
        Recording.objects.create(sample=sample, **_take_file(spare))


def _take_file(row: OwnedFile) -> dict[str, Any]:
    """Delete the row but not its file, and return what the file's next row must hold."""
    fields = {name: getattr(row, name) for name in ("path", "name", "size", "fault", "sound_hash")}
    row.path = new_path()
    row.delete()
    return fields
