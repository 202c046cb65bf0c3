"""Write an import's plans in short batches, as yet unpublished. The study's own rows change on publication."""

from dataclasses import replace
from typing import Any

from jobs.attempt import Attempt
from studies import consent
from studies.consent import ledger
from studies.corrections import facts, history, writing
from studies.importing import plans
from studies.importing.plans import Plan
from studies.importing.surveying.arrivals import Arrival
from studies.importing.surveying.survey import Survey
from studies.models import Import, Participant, Recording, Sample, Visit
from studies.models.people import Statement
from studies.models.samples import SpareRecording, SpareText
from studies.storage.bulk import insert


class Store:
    def __init__(self, attempt: Attempt, batch: Import, survey: Survey) -> None:
        self.attempt, self.batch, self.survey, self.names = attempt, batch, survey, survey.names

    def write(self) -> None:
        people, altered, done = [], [], 0
        for part in plans.made(self.survey):
            with self.attempt.writing():
                visits = self._add_people(part) | self._add_visits(part)
                recorded = self._add_samples(part, visits)
                self._add_statements(part)
                done += sum(plan.person.rows for plan in part)
                self.attempt.progress(done, self.survey.sample_count, "Storing")
            for arrival, sample in recorded:
                digest = writing.recording_digest(arrival.values["recording"], arrival.values)
                self._add_file(Recording(sample_id=sample, digest=digest), arrival)
            for arrival, sample in (each for plan in part for each in plan.other_recordings):
                if not SpareRecording.objects.filter(sample=sample, sound_hash=arrival.values["recording"]).exists():
                    self._add_file(SpareRecording(sample_id=sample, batch=self.batch), arrival)
            people += [plan.person.pk for plan in part]
            altered += [plan.person.pk for plan in part if plan.alters_rows]
        with self.attempt.writing():
            columns = [(each.name, each.numeric, str(each.level)) for each in self.survey.covariates.values() if people]
            self.batch.changes = {"people": people, "altered": altered, "columns": columns}
            self.batch.report = self.survey.outcome.report(self.survey.reading.understood.formats, ended=True)
            self.batch.stored = True
            self.batch.save(update_fields=["stored", "report", "changes"])

    def _add_people(self, part: list[Plan]) -> dict[tuple[int, str], int]:
        """The new ones. Returns the number of each of their visits, by person and label."""
        new, study = [], self.batch.study
        for plan in (plan for plan in part if not plan.dossier):
            places = {arrival.values.get("visit", "") for arrival in plan.new}
            sampled = replace(plan.facts, samples={n: {"visit": label} for n, label in enumerate(places)})
            whole = facts.completed(sampled, self.names.visit_order, "")
            new.append(
                (plan, whole, writing.fill_person(Participant(study=study, batch=self.batch), whole, self.names))
            )
        Participant.objects.bulk_create(participant for *_, participant in new)
        visits = []
        for plan, whole, participant in new:
            plan.person.pk = participant.pk
            for label in whole.visits:
                visit = Visit(participant_id=participant.pk, batch=self.batch, label=label)
                visits.append(writing.fill_visit(visit, whole, label, self.names))
        # Someone who withdrew may have lost their row since, to a restored backup.
        if withdrawn := [participant for plan, _, participant in new if plan.person.ended]:
            ledger.repeat_withdrawals(study, withdrawn)
        consent.attest(self.batch, (plan.person.pk for plan in part), self.survey.options.consent)
        return {(visit.participant_id, visit.label): visit.pk for visit in Visit.objects.bulk_create(visits)}

    def _add_visits(self, part: list[Plan]) -> dict[tuple[int, str], int]:
        """Likewise for those whom the study has. A new visit of theirs gets its values on publication."""
        numbers, new = dict[tuple[int, str], int](), []
        for plan in part:
            if plan.dossier:
                numbers |= {(plan.person.pk, label): visit.pk for label, visit in plan.dossier.visits.items()}
                labels = dict.fromkeys(arrival.values.get("visit", "") for arrival in plan.new)
                new += [
                    Visit(participant_id=plan.person.pk, batch=self.batch, label=label)
                    for label in labels
                    if label not in plan.dossier.visits
                ]
        return numbers | {(visit.participant_id, visit.label): visit.pk for visit in Visit.objects.bulk_create(new)}

    def _add_samples(self, part: list[Plan], visits: dict[tuple[int, str], int]) -> list[tuple[Arrival, int]]:
        """Returns those with a recording, each with its number."""
        new = sorted(((arrival, plan) for plan in part for arrival in plan.new), key=lambda each: each[0].number)
        rows: list[dict[str, Any]] = []
        for arrival, plan in new:
            row, person = writing.sample_columns(arrival.values, self.names), plan.person.pk
            row["participant_id"], row["visit_id"] = person, visits[person, arrival.values.get("visit", "")]
            row["batch_id"], row["original"], row["turns"] = self.batch.pk, arrival.text, arrival.turns
            rows.append(row)
        insert(Sample, rows)
        latest = Sample.objects.filter(batch=self.batch).order_by("-pk").values_list("pk", flat=True)[: len(new)]
        numbered = list(zip(new, reversed(latest), strict=True))
        for (arrival, plan), pk in numbered:
            plan.facts.samples[pk] = arrival.values
        return [(arrival, pk) for (arrival, _), pk in numbered if arrival.audio]

    def _add_statements(self, part: list[Plan]) -> None:
        earlier = [each for plan in part if plan.dossier for each in history.catch_up(plan.dossier, self.names)]
        Statement.objects.bulk_create(earlier)
        own = [{"participant_id": p.person.pk, "batch_id": self.batch.pk, "content": p.statement()} for p in part]
        insert(Statement, own)
        SpareText.objects.bulk_create(
            SpareText(sample_id=sample, batch=self.batch, content=_spare(arrival))
            for plan in part
            for arrival, sample in plan.other_texts
        )

    def _add_file(self, row: Recording | SpareRecording, arrival: Arrival) -> None:
        source = self.survey.reading.contents.recordings.named[arrival.audio]
        row.name, row.fault, row.sound_hash = source.name, arrival.audio_fault, arrival.values["recording"]
        with self.attempt.writing():
            row.save()
        with source.open() as audio:
            row.write(audio)
        if not type(row).objects.filter(pk=row.pk).update(size=row.size):
            row.delete()  # the import was cancelled meanwhile, so the file has no row


def _spare(arrival: Arrival) -> dict[str, Any]:
    content: dict[str, Any] = {"original": arrival.text, "turns": arrival.turns}
    return content | {"fault": arrival.audio_fault} if arrival.audio else content
