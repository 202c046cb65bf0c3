"""The second pass: write an import's accepted records in short batches, as yet unpublished."""

from typing import Any

from jobs.attempt import Attempt
from jobs.batches import batched
from studies import consent, founding
from studies.consent import ledger
from studies.formats.values import fold
from studies.importing import completing, sifting
from studies.importing.covariates import Level
from studies.importing.people import Person
from studies.importing.sifting import Arrival
from studies.importing.survey import Survey
from studies.models import Group, Import, Participant, Recording, Sample, Site, Story, Visit
from studies.storage.bulk import insert

STAND_IN = "for:"  # starts the fingerprint of a sample that only holds another's recording until publication


class Store:
    def __init__(self, attempt: Attempt, batch: Import, survey: Survey) -> None:
        self.attempt, self.batch, self.survey, self.study = attempt, batch, survey, batch.study
        self.sites, self.groups = dict(survey.sites), dict(survey.groups)
        self.stories = {fold(story.name): story for story in self.study.stories.all()}

    def write(self) -> None:
        people = self.survey.accepted
        for part in batched(people):
            with self.attempt.writing():
                self._add_people(part)
                self._add_visits(part)
        outcome, done = self.survey.outcome, 0
        for arrivals in sifting.new_samples(self.survey, stored_at_once=True):
            with self.attempt.writing():
                insert(Sample, [self._sample(arrival) for arrival in arrivals])
                done += len(arrivals)
                self.attempt.progress(done, self.survey.sample_count, "Storing")
            self._add_recordings([arrival for arrival in arrivals if arrival.audio_digest])
        plan = completing.planned(self.survey)
        outcome.updated = len(plan)
        with self.attempt.writing():
            used = [self._covariate(name) for name in self.survey.covariates if people]
            visits = [each.pk for person in people for each in person.visits if each.existing]
            self.batch.changes |= {"people": [person.pk for person in people], "visits": visits, "covariates": used}
            self.batch.report = outcome.report(self.survey.reading.understood.formats, every_file=False)
            self.batch.report["completions"], self.batch.stored = plan, True
            self.batch.save(update_fields=["stored", "report", "changes"])

    def _add_people(self, people: list[Person]) -> None:
        new = []
        for person in people:
            for occasion in person.timeline:
                self._group(occasion.group)
            if person.existing:
                # Redaction runs before publication, and must know these by then.
                told = [name for name in (*person.names, person.family) if name and name != person.existing.family]
                if names := [name for name in told if name not in person.existing.known_names]:
                    completing.learn_names(person.existing, names)
                continue
            facts = completing.of_person(person, self.survey)
            facts["group"] = self._group(facts["group"])
            participant = Participant(study=self.study, batch=self.batch, site=self._site(person.site), **facts)
            participant.identify(person.local_id, person.family)
            new.append((person, participant))
        Participant.objects.bulk_create(participant for _, participant in new)
        for person, participant in new:
            person.pk = participant.pk
        # Someone who withdrew may have lost their row since, to a restored backup.
        ledger.repeat_withdrawals(self.study, [participant for person, participant in new if person.ended])
        consent.attest(self.batch, (person.pk for person in people), self.survey.options.consent)

    def _add_visits(self, people: list[Person]) -> None:
        new = []
        for person in people:
            for occasion in (each for each in person.visits if not each.existing):
                facts = completing.of_visit(occasion, person, self.survey)
                facts["group"] = self._group(facts["group"])
                new.append((occasion, Visit(participant_id=person.pk, batch=self.batch, label=occasion.label, **facts)))
        Visit.objects.bulk_create(visit for _, visit in new)
        for occasion, visit in new:
            occasion.pk = visit.pk

    def _sample(self, arrival: Arrival) -> dict[str, Any]:
        record, person, covariates = arrival.record, arrival.person, self.survey.covariates
        own = {name: raw for name, raw in record.covariates.items() if covariates.column(name).level == Level.SAMPLE}
        story = self._story(record.story)
        return {
            "participant_id": person.pk,
            "visit_id": person.occasion_of(record).pk,
            "batch_id": self.batch.pk,
            "story_id": story and story.pk,
            "date": arrival.date,
            "order": record.order,
            "language": self.survey.language(record, person),
            "transcriber": record.transcriber,
            "interviewer": record.interviewer,
            "covariates": covariates.typed(own) if own else own,
            "fingerprint": f"{STAND_IN}{arrival.completes}" if arrival.completes else arrival.fingerprint,
            "original": record.text,
            "turns": [vars(turn) for turn in record.turns],
        }

    def _add_recordings(self, arrivals: list[Arrival]) -> None:
        for arrival in arrivals:
            source = self.survey.reading.contents.recordings.named[arrival.record.audio]
            fingerprint = f"{STAND_IN}{arrival.completes}" if arrival.completes else arrival.fingerprint
            with self.attempt.writing():
                samples = Sample.objects.filter(fingerprint=fingerprint, recording=None).order_by("pk")
                sample = samples.filter(batch=self.batch).only("pk")[0]
                recording = Recording.objects.create(
                    sample=sample, name=source.name, digest=arrival.audio_digest, fault=arrival.record.audio_fault
                )
            with source.open() as audio:
                recording.write(audio)
            if not Recording.objects.filter(pk=recording.pk).update(size=recording.size):
                recording.delete()  # the import was cancelled meanwhile, so the file has no row

    def _covariate(self, name: str) -> tuple[int, str]:
        column = self.survey.covariates[name]
        covariate = column.known or self._added(
            self.study.covariates.create(name=column.name, numeric=column.numeric, level=column.level)
        )
        return covariate.pk, str(column.level)

    def _site(self, name: str) -> Site:
        if fold(name) not in self.sites:
            language = self.survey.options.language or self.study.language
            self.sites[fold(name)] = self._added(self.study.sites.create(name=name, language=language))
        return self.sites[fold(name)]

    def _group(self, name: str) -> Group | None:
        if name and fold(name) not in self.groups:
            self.groups[fold(name)] = self._added(founding.add_group(self.study, name))
        return self.groups.get(fold(name))

    def _story(self, name: str) -> Story | None:
        if name and fold(name) not in self.stories:
            self.stories[fold(name)] = self._added(self.study.stories.create(name=name))
        return self.stories.get(fold(name))

    def _added(self, row: Any) -> Any:
        """Note a site, group, story or covariate that must go again if the import does not finish."""
        self.batch.changes.setdefault("added", []).append([row._meta.label, row.pk])
        self.batch.save(update_fields=["changes"])
        return row
