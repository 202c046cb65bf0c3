"""The second pass: write an import's accepted records in short batches, as yet unpublished."""

import hashlib
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any, TypeVar

from django.utils import timezone

from accounts.cipher import keyed_hash
from jobs.attempt import Attempt
from studies import consent, founding
from studies.formats import values
from studies.formats.records import Problem, Record
from studies.formats.values import fold
from studies.importing.survey import Key, Level, Person, Survey
from studies.models import Group, Import, Participant, Recording, Sample, Site, Story, Upload, Visit

T = TypeVar("T")
BATCH = 500


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


class Store:
    def __init__(self, attempt: Attempt, batch: Import, survey: Survey, uploads: dict[str, Upload]) -> None:
        self.attempt, self.batch, self.survey, self.uploads = attempt, batch, survey, uploads
        self.study = batch.study
        self.stories = {fold(story.name): story for story in self.study.stories.all()}
        self.participants: dict[Key, Participant] = {}
        self.visits: dict[tuple[int, str], Visit] = {}
        self.problems: list[Problem] = []
        self.repeats = 0

    def write(self, records: Iterable[Record | Problem]) -> None:
        for part in batched(self._accepted(records)):
            with self.attempt.writing():
                self._add_people(part)
                self._add_visits(part)
                recordings = self._add_samples(part)
            for recording, upload in recordings:
                with upload.open() as audio:
                    recording.write(audio)
                Recording.objects.filter(pk=recording.pk).update(size=recording.size)

    def _accepted(self, records: Iterable[Record | Problem]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Problem):
                self.problems.append(record)
            elif rejection := self.survey.rejection(record):
                self.problems.append(record.problem(rejection))
            elif record.audio and self._audio(record) is None:
                self.problems.append(
                    record.problem("its recording is not among the files. Add it, or correct its name.")
                )
            else:
                yield record

    def _audio(self, record: Record) -> Upload | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(record.file), record.audio.replace("\\", "/")))
        return self.uploads.get(path) or self.uploads.get(posixpath.basename(path))

    def _add_people(self, records: list[Record]) -> None:
        keys = [key for key in dict.fromkeys(map(self.survey.key, records)) if key not in self.participants]
        for key in keys:
            person = self.survey.people[key]
            self.participants[key] = person.existing or self.participant(person)
        Participant.objects.bulk_create(self.participants[key] for key in keys if not self.participants[key].pk)
        consent.attest(self.batch, (self.participants[key].pk for key in keys), self.survey.options.consent)

    def participant(self, person: Person) -> Participant:
        first = person.first
        merged = {name: value for at_visit in person.covariates.values() for name, value in at_visit.items()}
        participant = Participant(
            study=self.study,
            batch=self.batch,
            site=self._site(first.site or self.survey.default_site),
            group=self._group(person.group),
            gender=first.gender,
            age=first.age,
            split=first.split,
            known_names=person.names,
            covariates=self._typed(merged, Level.PARTICIPANT),
        )
        participant.identify(first.participant, first.family)
        return participant

    def _add_visits(self, records: list[Record]) -> None:
        known = Visit.objects.filter(participant__in={self.participants[self.survey.key(r)].pk for r in records})
        self.visits = {(visit.participant_id, fold(visit.label)): visit for visit in known}
        new = []
        for record in records:
            key, label = self.survey.key(record), fold(record.visit)
            participant, person = self.participants[key], self.survey.people[key]
            if (participant.pk, label) not in self.visits:
                group = self._group(person.groups.get(label, ("", None))[0])
                visit = self.visits[participant.pk, label] = Visit(
                    participant=participant,
                    batch=self.batch,
                    label=record.visit,
                    assessed=group is not None,
                    date=record.date.date() if record.date and record.visit else None,
                    group=group if group and participant.group_id not in (None, group.pk) else None,
                    covariates=self._typed(person.covariates[label], Level.VISIT),
                )
                new.append(visit)
        Visit.objects.bulk_create(new)

    def _add_samples(self, records: list[Record]) -> list[tuple[Recording, Upload]]:
        made = [self._sample(record) for record in records]
        seen = set(
            Sample.objects.filter(fingerprint__in=[s.fingerprint for s, _ in made]).values_list(
                "fingerprint", flat=True
            )
        )
        new = []
        for sample, audio in made:
            if sample.fingerprint in seen:
                self.repeats += 1
            else:
                seen.add(sample.fingerprint)
                new.append((sample, audio))
        Sample.objects.bulk_create(sample for sample, _ in new)
        recordings = [
            (Recording(sample=sample, name=audio.name, digest=sample.fingerprint), audio)
            for sample, audio in new
            if audio
        ]
        Recording.objects.bulk_create(recording for recording, _ in recordings)
        return recordings

    def _sample(self, record: Record) -> tuple[Sample, Upload | None]:
        participant = self.participants[self.survey.key(record)]
        audio, audio_hash = self._audio(record) if record.audio else None, ""
        if audio:
            with audio.open() as file:
                audio_hash = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        date = record.date and (record.date if record.date.tzinfo else timezone.make_aware(record.date))
        place = (participant.pk, fold(record.visit), fold(record.story), date and date.timestamp(), record.order)
        site = self._site(record.site or self.survey.default_site)
        sample = Sample(
            participant=participant,
            visit=self.visits[participant.pk, fold(record.visit)],
            batch=self.batch,
            story=self._story(record.story),
            date=date,
            order=record.order,
            language=record.language or self.survey.options.language or site.language,
            transcriber=record.transcriber,
            covariates=self._typed(record.covariates, Level.SAMPLE),
            fingerprint=keyed_hash("sample", place, record.text, audio_hash),
            original=record.text,
            turns=[asdict(turn) for turn in record.turns],
        )
        return sample, audio

    def _typed(self, typed: dict[str, str], level: Level) -> dict[str, Any]:
        known, kept = self.survey.known_covariates, {}
        for name, value in typed.items():
            if fold(name) not in known:
                numeric = name not in self.survey.textual
                known[fold(name)] = self._added(
                    self.study.covariates.create(name=name, numeric=numeric, level=self.survey.levels[name])
                )
            covariate = known[fold(name)]
            # A value that varies more finely here than in earlier imports is kept at both levels.
            if level in (covariate.level, self.survey.levels[name]):
                kept[covariate.name] = values.number(value) if covariate.numeric else value
        return kept

    def _site(self, name: str) -> Site:
        if fold(name) not in self.survey.sites:
            language = self.survey.options.language or self.study.language
            self.survey.sites[fold(name)] = self._added(self.study.sites.create(name=name, language=language))
        return self.survey.sites[fold(name)]

    def _group(self, name: str) -> Group | None:
        if name and fold(name) not in self.survey.groups:
            self.survey.groups[fold(name)] = self._added(founding.add_group(self.study, name))
        return self.survey.groups.get(fold(name))

    def _story(self, name: str) -> Story | None:
        if name and fold(name) not in self.stories:
            self.stories[fold(name)] = self._added(self.study.stories.create(name=name))
        return self.stories.get(fold(name))

    def _added(self, row: Any) -> Any:
        """Note a site, group, story or covariate that must go again if the import does not finish."""
        self.batch.report.setdefault("added", []).append([row._meta.label, row.pk])
        self.batch.save(update_fields=["report"])
        return row
