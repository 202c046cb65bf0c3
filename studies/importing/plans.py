"""What an import says about each person, set against the study: what is new, what is unchanged and what differs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from accounts.cipher import keyed_hash
from studies.corrections import dossiers, history
from studies.corrections.dossiers import Dossier, StoredSample
from studies.corrections.facts import COVARIATE, DESCRIBED, NAME, Facts, Values, known, prefixed, text_mark
from studies.corrections.history import Inheritance, Subject
from studies.formats.records import Problem
from studies.importing import matching
from studies.importing.surveying import changes
from studies.importing.surveying.arrivals import Arrival
from studies.importing.surveying.changes import Change
from studies.importing.surveying.covariates import Level
from studies.importing.surveying.people import Occasion, Person
from studies.importing.surveying.survey import Survey
from studies.models import Purpose

MOST_PEOPLE, MOST_SAMPLES, MOST_BYTES = 500, 5000, 3_000_000  # in one transaction
WITHDRAWN = "this participant has withdrawn or refused consent, so their new samples are not stored. Remove the row."
VOICE_WITHDRAWN = "this participant does not consent to the use of their voice, so the recording is not stored."


def made(survey: Survey) -> Iterator[list["Plan"]]:
    """In parts, for the people who are to be stored. It notes all that is left to note, and can be done once."""
    for people in _parts(survey):
        held = {each.participant.pk: each for each in dossiers.load((p.pk for p in people if p.pk), survey.names)}
        # Someone who was erased since the survey has no dossier.
        plans = [Plan(survey, p, held.get(p.pk)) for p in people if not p.existing or p.pk in held]
        yield [plan for plan in plans if not (plan.dossier and plan.person.has_withdrawn)]
    survey.conclude()


def _parts(survey: Survey) -> Iterator[list[Person]]:
    part: list[Person] = []
    samples = size = 0
    for person in survey.accepted:
        part.append(person)
        samples += person.rows + person.stored_samples
        size += survey.arrivals.sizes.get(person.number, 0)
        if len(part) >= MOST_PEOPLE or samples >= MOST_SAMPLES or size >= MOST_BYTES:
            yield part
            part, samples, size = [], 0, 0
    if part:
        yield part


class Plan:
    def __init__(self, survey: Survey, person: Person, dossier: Dossier | None) -> None:
        self.person, self.dossier = person, dossier
        self._survey, self._outcome = survey, survey.outcome
        self.facts = Facts()  # of new samples only once they have a number
        self.new: list[Arrival] = []
        self.other_texts: list[tuple[Arrival, int]] = []  # each with the number of the sample that it is for
        self.other_recordings: list[tuple[Arrival, int]] = []
        self.alters_rows = False  # whether publishing it must rewrite rows that the study already has
        self._yielding: set[tuple[Subject, str]] = set()  # fields that may fill a gap, and replace nothing
        self._inherited: list[Inheritance] = []
        self._gains = False
        self._listed: set[str] = set()
        arrivals = self._arrivals()
        if dossier:
            self._set_against(dossier, arrivals)
        else:
            self.new = self._permitted(arrivals)
            self._describe(unnamed_visit=len(person.occasions) == 1)
        for arrival in self.new:
            arrival.values.setdefault("language", survey.names.language_at(person.site))
        for file, count in Counter(arrival.file for arrival in self.new).items():
            self._outcome.files[file]["samples"] += count
        if self.new or not dossier:
            self._outcome.people[person.number] = person

    def statement(self) -> dict[str, Any]:
        overrides = self._survey.options.overrides
        exceptions = self._yielding if overrides else ()
        return history.content(self.facts, overrides=overrides, exceptions=exceptions, inherited=self._inherited)

    def _arrivals(self) -> list[Arrival]:
        """With all their values, and without those that the files repeat."""
        survey, distinct = self._survey, dict[Hashable, Arrival]()
        for arrival in survey.arrivals.of(self.person.number):
            survey.check(arrival, self.person)
            if arrival.text:
                arrival.values["text"] = text_mark(arrival.text, arrival.turns)
            if arrival.audio:
                arrival.values["recording"] = survey.sound_hash(arrival.audio)
            if arrival.covariates:
                typed = survey.covariates.typed(arrival.covariates, Level.SAMPLE)
                arrival.values |= prefixed(COVARIATE, typed)
            if distinct.setdefault(matching.identity(arrival), arrival) is not arrival:
                self._outcome.files[arrival.file]["repeats"] += 1
        return list(distinct.values())

    def _permitted(self, arrivals: list[Arrival]) -> list[Arrival]:
        if not self.person.ended:
            return arrivals
        permitted = []
        for arrival in arrivals:
            if self.person.has_withdrawn:
                self._reject(arrival, WITHDRAWN)
                continue
            if arrival.audio and Purpose.VOICE in self.person.ended:
                self._reject(arrival, VOICE_WITHDRAWN)
                arrival.audio = ""
                del arrival.values["recording"]
            if arrival.text or arrival.audio:
                permitted.append(arrival)
        return permitted

    def _reject(self, arrival: Arrival, message: str) -> None:
        self._outcome.note(Problem(arrival.file, arrival.line, message), self.person)

    def _describe(self, *, unnamed_visit: bool) -> None:
        """The person and their visits. Without an `unnamed_visit`, what is said in general stands on the person."""
        person, covariates = self.person, self._survey.covariates
        held = self.dossier.facts if self.dossier else Facts()
        unnamed_visit = unnamed_visit or any("visit" not in arrival.values for arrival in self.new)
        own: Values = {}
        for occasion in reversed(person.timeline):
            is_visit = bool(occasion.label) or unnamed_visit
            values = prefixed(COVARIATE, covariates.typed(occasion.covariates))
            if is_visit:
                self.facts.visits[occasion.label] = self._visit(occasion, values, held)
            for name, value in values.items():
                of_person = covariates.column(changes.title(name)).level == Level.PARTICIPANT or not is_visit
                if of_person or (person.opens(occasion) and name in held.person):
                    own[name] = value
        fields = {name: getattr(person, name) for name in ("site", "group", "gender", "age", "split", "family")}
        to_redact = prefixed(NAME, dict.fromkeys(person.names, True))
        self.facts.person = known({"id": person.local_id, **fields, **own, **to_redact})
        self._yielding.add((None, "id"))
        if not person.has_moved:
            self._yielding.add((None, "site"))
        opening = [occasion for occasion in person.timeline if person.opens(occasion)]
        if not any(occasion.group for occasion in opening):
            self._yielding.add((None, "group"))
        if all(occasion.age is None for occasion in opening):
            self._yielding.add((None, "age"))

    def _visit(self, occasion: Occasion, covariates: Values, held: Facts) -> Values:
        values = {}
        for name, value in covariates.items():
            column = self._survey.covariates.column(changes.title(name))
            if column.level == Level.SAMPLE and column.key not in (occasion.described or ()):
                continue
            stands_on_person = column.level == Level.PARTICIPANT or name in held.person
            if occasion.label or not stands_on_person or name in held.visits.get("", {}):
                values[name] = value
        if occasion.label:
            values |= known({"date": occasion.day and occasion.day.isoformat(), "group": occasion.group})
        if occasion.described is not None and (occasion.label or (values and not occasion.sampled)):
            values[DESCRIBED] = True
        return values

    def _set_against(self, dossier: Dossier, arrivals: list[Arrival]) -> None:
        person, held = self.person, dossier.facts
        first = next((each.label for each in person.timeline if each.label and person.opens(each)), "")
        matches = matching.Matching(dossier.samples, arrivals, first)
        self.new = self._permitted(matches.new)
        for arrival, sample in matches.pairs:
            if arrival.values.items() <= sample.values.items():
                self.facts.samples[sample.pk] = arrival.values
                self._outcome.files[arrival.file]["repeats"] += 1
            else:
                self._compare_sample(arrival, sample)
        if person.has_withdrawn:
            return
        self._describe(unnamed_visit="" in held.visits)
        self._extend_to_visits(held)
        inherited = self._inherit(dossier, matches, first)
        # The day of a visit's first sample is its date only if no earlier sample is missing from these files.
        for label in {sample.values.get("visit", "") for sample in matches.unnamed}:
            if label in person.occasions and person.occasions[label].described is None:
                self._yielding.add((label, "date"))
        self._compare(None, held.person, self.facts.person, "")
        for label, values in self.facts.visits.items():
            if label not in held.visits:
                needed = values.get(DESCRIBED) or any(a.values.get("visit", "") == label for a in self.new)
                self.alters_rows |= bool(needed)
                self._gains |= bool(values.get(DESCRIBED)) and not person.occasions[label].sampled
            if label in held.visits or label in inherited:
                self._compare(label, inherited.get(label) or held.visits[label], values, label)
        self._outcome.updated += self._gains

    def _extend_to_visits(self, held: Facts) -> None:
        """A visit holds a copy of its person's group and details, which a correction of those must reach."""
        said = self.facts.person
        general = self.person.occasions.get("")
        if general and general.group and general.group in {values.get("group") for values in held.visits.values()}:
            self._yielding.add((None, "group"))  # a table without visits may give their group at any of them
        for name, value in said.items():
            if (None, name) in self._yielding or held.person.get(name, value) == value:
                continue
            is_constant = name.startswith(COVARIATE) and (
                self._survey.covariates.column(changes.title(name)).level == Level.PARTICIPANT
            )
            if is_constant or (name == "group" and general and general.group):
                for label, values in held.visits.items():
                    if values.get(name) == held.person[name]:
                        self.facts.visits.setdefault(label, {}).setdefault(name, value)

    def _inherit(self, dossier: Dossier, matches: matching.Matching, first: str) -> dict[str, Values]:
        """A visit that is only renamed keeps its values, and a first visit starts from the person's.

        Otherwise a value that differs would enter unasked, as that of a new visit.
        """
        held, inherited = dossier.facts, defaultdict[str, Values](dict)
        destinations = defaultdict(set)
        for arrival, sample in matches.pairs:
            destinations[sample.values.get("visit", "")].add(arrival.values.get("visit"))
        for sample in matches.unnamed:
            destinations[sample.values.get("visit", "")].add(None)
        for old, (new, *others) in destinations.items():
            if new and not others and new not in held.visits and held.visits[old]:
                self._inherited.append((dossier.visits[old].batch_id, new, held.visits[old]))
                inherited[new] |= held.visits[old]
        if first in self.facts.visits and first:
            has = inherited.get(first) or held.visits.get(first, {})
            lacking = [name for name in self.facts.visits[first] if name in held.person and name not in has]
            if values := {name: held.person[name] for name in lacking}:
                self._inherited.append((dossier.participant.batch_id, first, values))
                inherited[first] = has | values
                self.alters_rows = True
        return inherited

    def _compare_sample(self, arrival: Arrival, sample: StoredSample) -> None:
        values, held = arrival.values, sample.values
        if arrival.text and arrival.text == sample.text and not arrival.turns:
            values["text"] = held["text"]
        other_text = values.get("text", held.get("text")) != held.get("text")
        other_sound = values.get("recording", held.get("recording")) != held.get("recording")
        if (other_sound or (other_text and self.person.has_withdrawn)) and not self._permitted([arrival]):
            return
        self.facts.samples[sample.pk] = values
        if self.person.has_withdrawn or values.items() <= held.items():
            self._outcome.files[arrival.file]["repeats"] += 1
            return
        if other_text:
            self.other_texts.append((arrival, sample.pk))
        if other_sound and arrival.audio:
            self.other_recordings.append((arrival, sample.pk))
        where = ", ".join(held[name] for name in ("story", "visit") if name in held)
        differs = self._compare(sample.pk, held, values, where, (arrival, sample))
        self._outcome.files[arrival.file]["changed" if differs else "completed"] += 1

    def _compare(
        self, subject: Subject, held: Values, said: Values, where: str, pair: tuple[Arrival, StoredSample] | None = None
    ) -> bool:
        """Returns whether anything differs."""
        differs = False
        for name, value in said.items():
            if name not in held:
                if name != DESCRIBED:
                    self.alters_rows = self._gains = True
                continue
            if value == held[name] or (subject, name) in self._yielding:
                continue
            differs = True
            # A person and their visits share one question about the same value.
            key = keyed_hash("change", self.person.pk, subject if pair else None, name, held[name], value)[:16]
            applied = self._survey.options.applies(key)
            self.alters_rows |= applied
            if not applied:
                self._yielding.add((subject, name))
            if key not in self._listed:
                self._listed.add(key)
                self._outcome.change_keys[key] = applied
                if self._outcome.lists_more_changes:
                    self._outcome.changes.append(self._change(key, name, held[name], value, where, pair))
        return differs

    def _change(
        self, key: str, name: str, old: Any, new: Any, where: str, pair: tuple[Arrival, StoredSample] | None
    ) -> Change:
        assert self.dossier
        field, sides = changes.title(name), (changes.shown(name, old), changes.shown(name, new))
        if pair and name == "text" and pair[0].text != pair[1].text:
            sides = changes.side_by_side(pair[1].text, pair[0].text)
        elif pair and name in ("text", "recording"):
            field = "recording" if name == "recording" else "times or markup"
            sides = [(False, "As stored")], [(False, pair[0].audio if name == "recording" else "As in the file")]
        source = pair[0] if pair else self.person.occasions.get(where) or self.person
        code, applied = self.dossier.participant.code, self._survey.options.applies(key)
        return Change(key, source.file, source.line, self.person.local_id, code, where, field, *sides, applied)
