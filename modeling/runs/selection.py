"""Who a configuration includes today, and why it leaves out the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import F, Q, QuerySet

from features import cache
from features.extractor import Extractor, Source
from features.speech.measures import ACOUSTICS
from features.tables import lookup
from loquela.errors import UserError
from modeling.evaluation.balance import matched
from modeling.fitting.cohort import FEWEST_TO_TRAIN
from modeling.models import RunParticipant
from modeling.records.config import RunConfig
from modeling.records.outputs import EARLIER, Details
from modeling.runs.cohorts import SampleRow, cohort_of, link, sample_rows
from modeling.runs.config import plan_of
from modeling.runs.shared_facts import Facts, shareable
from modeling.runs.window import Window
from studies import consent
from studies.models import Participant, Purpose, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT
from studies.participants import sealing, visits

ANOTHER_GROUP, NO_RECORDING = "In another group", "No usable recording"


class Excluded(Exception):
    pass


def select(study: Study, config: RunConfig, bundle: Facts | None = None) -> list[RunParticipant]:
    """Unsaved, for everyone at the run's sites. A run on a bundle's cohort reads `bundle`, or the usual one."""
    people = Participant.objects.published().filter(study=study, site__in=config.sites)
    selector, members = Selector(study, config, people, bundle), []
    for person in selector.people:
        try:
            label, details = selector.describe(person, may_go_unheard=selector.plan.voice_is_optional)
            heard = not selector.plan.voice_is_optional or any(row.recording for row in details["samples"])
            members.append(RunParticipant(participant_id=person.pk, label=label, details=details, heard=heard))
        except Excluded as reason:
            members.append(RunParticipant(participant_id=person.pk, exclusion=str(reason)))
    _require_every_class(members, config)
    _leave_out_lone_languages(included(members), config)
    _require_every_class(members, config)
    link(chosen := included(members))
    if config.match:
        cohort = cohort_of(chosen, config)
        _exclude((m for m, kept in zip(chosen, matched(cohort.people, cohort.y), strict=True) if not kept), "No match")
        _require_every_class(members, config)
        link(chosen := included(members))
    for number, member in enumerate(chosen):
        member.number = number
    return members


def included(members: Iterable[RunParticipant]) -> list[RunParticipant]:
    return [member for member in members if not member.exclusion]


class Selector:
    """Reads what a configuration needs to know about these people, in a fixed number of queries."""

    def __init__(
        self, study: Study, config: RunConfig, people: QuerySet[Participant], bundle: Facts | None = None
    ) -> None:
        self.plan = plan_of(config)
        extractors = self.plan.extractors
        lookup.require(study.pk, extractors)
        self.config = config
        self.people = people.select_related("site", "group").defer("local_id", "known_names", "family").order_by("pk")
        self.consenting = {p: _ids(consent.permitted(study, p)) for p in cache.purposes(extractors)}
        self.held_out = _ids(people.filter(seals=config.seal)) if config.seal else set()
        self.sealed = _ids(sealing.sealed(study)) - self.held_out
        self.labels = {group: label for label, each in enumerate(config.classes) for group in each["groups"]}
        self.numeric = dict(study.covariates.values_list("name", "numeric"))
        self.visits: dict[int, list[Visit]] = defaultdict(list)
        for visit in Visit.objects.published().filter(participant__in=people).select_related("group"):
            self.visits[visit.participant_id].append(visit)
        theirs = Sample.objects.published().filter(lookup.marks_a_visit(extractors), participant__in=people)
        self.sampled_visits = set(theirs.order_by().values_list("visit", flat=True).distinct())
        self.bundle = None
        if config.options.get("cohort") == "bundle":
            self.bundle = bundle or Facts(study)
            _require_in_bundle(self.bundle, config, extractors)
        kin = self.bundle.participants if self.bundle else consent.permitted(study)
        self.families = Counter(kin.exclude(family_hash="").values_list("family_hash", flat=True))
        pool = shareable(study) if self.bundle else Sample.objects.published()
        self.samples = _samples(pool.filter(participant__in=people), config, extractors)
        self.unusable = (
            _without_speech(pool.filter(participant__in=people), extractors) if self.plan.only_listens else set()
        )
        self.window = Window(study, config)
        self.places = {person.pk: place for place, person in enumerate(self.people)}  # the same in any installation
        if config.like_run:
            kept = {
                row.id for row in sample_rows(list(RunParticipant.objects.filter(run=config.like_run, exclusion="")))
            }
            self.samples = {visit: [row for row in rows if row.id in kept] for visit, rows in self.samples.items()}

    def describe(
        self, person: Participant, *, labelled: bool = True, may_go_unheard: bool = False
    ) -> tuple[int | None, Details]:
        """Their class and what a snapshot keeps of them; or `Excluded`. Unless `labelled`, an outcome is optional."""
        config = self.config
        refused = [purpose for purpose, allowed in self.consenting.items() if person.pk not in allowed]
        unheard = may_go_unheard and refused == [Purpose.VOICE]
        if refused and not unheard:
            raise Excluded(f"No consent for {refused[0]}")
        _require(person.pk not in self.sealed, "In the sealed holdout")
        if self.bundle:
            self.bundle.reduce(person, self.visits[person.pk])
        timeline = visits.in_order(self.visits[person.pk])
        sampled = (visit for visit in timeline if visit.pk in self.sampled_visits)
        read = _named(timeline, config.visit) if config.visit else next(sampled, None)
        _require(read, f'No visit "{config.visit}"' if config.visit else "No sample that this analysis can use")
        assert read
        group_then = read.group or person.group
        _require(not config.among or (group_then and group_then.pk in config.among), ANOTHER_GROUP)
        facts = _facts(person, read)
        try:
            label, outcome = self._outcome(person, timeline, read)
        except Excluded as reason:
            if labelled or str(reason) == ANOTHER_GROUP:
                raise
            label, outcome = None, {"group": "", "target": None, "before": None}
        _require(not config.genders or person.gender in config.genders, "Filtered out by gender")
        unwanted = "without" if self.families[person.family_hash] > 1 else "with"
        _require(config.options.get("relatives") != unwanted, "Filtered out by relatives")
        for condition in config.conditions:
            _require(condition.holds(facts.get(condition.name)), f"Filtered out by {condition.name}")
        split = ("test" if person.pk in self.held_out else "train") if config.seal else person.split
        _require(split or config.design != "holdout" or not labelled, "In neither the training nor the test set")
        before = outcome.pop("before")
        rows = [row for row in self.samples.get(read.pk, ()) if not (before and row.date and row.date >= before)]
        if unheard:
            rows = [row._replace(recording=None) for row in rows if row.text]
        if self.plan.only_listens:
            rows = [row for row in rows if row.id not in self.unusable]
        _require(rows, NO_RECORDING if self.plan.only_listens else "No sample that this analysis can use")
        if self.bundle:
            rows = [self.bundle.reduced(person.pk, row) for row in rows]
        rows, why_none = self.window.keep(rows, self.places[person.pk], label, facts)
        _require(rows, why_none)
        language = Counter(row.language for row in rows).most_common(1)[0][0]
        _require(not config.languages or language in config.languages, "Filtered out by language")
        covariates = {name: facts.get(name, None if self.numeric.get(name) else "") for name in config.covariates}
        if config.target and config.outcome_visit and config.outcome_visit != config.visit:
            is_earlier = visits.key(read.label) != visits.key(config.outcome_visit)
            covariates[EARLIER] = _number(facts.get(config.target)) if is_earlier else None
        return label, {
            "group": outcome["group"],
            "target": outcome["target"],
            "gender": person.gender,
            "site": person.site.name,
            "age": facts["age"],
            "split": split,
            "family": person.family_hash,
            "covariates": covariates,
            "samples": [row for row in rows if row.language == language],
        }

    def _outcome(self, person: Participant, timeline: list[Visit], read: Visit) -> tuple[int, dict[str, Any]]:
        """Their class; their group and score at the visit that gives the outcome; and when that visit ended."""
        config = self.config
        visit = _named(timeline, config.outcome_visit) if config.outcome_visit else read
        _require(visit, f'No follow-up at "{config.outcome_visit}"')
        assert visit
        _require(timeline.index(visit) >= timeline.index(read), "Their outcome visit comes before their samples")
        group = visit.group or person.group
        before = visit.day_after if visit != read else None
        if config.target:
            # A value that stands on the person is of no particular visit, so it cannot be a later outcome.
            own = _facts(person, read) if visit == read else {}
            target = _number((own | visit.covariates).get(config.target))
            _require(target is not None, f"No value for {config.target}")
            group = read.group or person.group
            return 0, {"group": group.name if group else "", "target": target, "before": before}
        _require(visit == read or visit.assessed, f'No group recorded at "{config.outcome_visit}"')
        _require(group, "Group unknown")
        assert group
        _require(group.pk in self.labels, ANOTHER_GROUP)
        return self.labels[group.pk], {"group": group.name, "target": None, "before": before}


def _require_in_bundle(bundle: Facts, config: RunConfig, extractors: list[Extractor]) -> None:
    if any(extractor.source is Source.RECORDING for extractor in extractors):
        raise UserError("A bundle holds no recordings, so a run on its cohort cannot use the voice.")
    if any(extractor.source is Source.TABLE for extractor in extractors):
        raise UserError("A bundle holds no uploaded tables, so a run on its cohort cannot use one.")
    if config.options.get("window"):
        raise UserError("A bundle holds no calendar dates, so a run on its cohort cannot have a window.")
    used = {config.target, *config.covariates, *(condition.name for condition in config.conditions)} - {"", "age"}
    if withheld := used - bundle.allowed.covariates.keys():
        raise UserError(
            f'A bundle does not hold "{min(withheld)}". An administrator can allow it under "What may leave".'
        )


def _facts(person: Participant, visit: Visit) -> dict[str, Any]:
    age = _number(visit.covariates.get(AGE_AT_VISIT))
    return person.covariates | visit.covariates | {"age": person.age if age is None else age}


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Excluded(otherwise)


def _ids(people: QuerySet[Participant]) -> set[int]:
    return set(people.values_list("pk", flat=True))


def _named(timeline: list[Visit], label: str) -> Visit | None:
    return next((visit for visit in timeline if visits.key(visit.label) == visits.key(label)), None)


def _number(value: Any) -> float | None:
    return value if isinstance(value, float) else None


def _exclude(members: Iterable[RunParticipant], reason: str) -> None:
    for member in members:
        member.exclusion, member.label, member.cv_group = reason, None, None
        member.details = None  # type: ignore[assignment]


def _leave_out_lone_languages(members: list[RunParticipant], config: RunConfig) -> None:
    """People are compared within their language. Where it lacks a class, the language itself would be the finding."""
    spoken = [SampleRow(*member.details["samples"][0]).language for member in members]
    counts = Counter(zip(spoken, (member.label for member in members), strict=True))
    if len(set(spoken)) < 2:
        return
    for language in set(spoken):
        if lacking := [
            name for label, name in enumerate(config.outcome_names) if counts[language, label] <= FEWEST_TO_TRAIN
        ]:
            reason = f'Their language ({language}) has too few people in "{lacking[0]}" to compare them with'
            _exclude((member for member, code in zip(members, spoken, strict=True) if code == language), reason[:300])


def _require_every_class(members: list[RunParticipant], config: RunConfig) -> None:
    present = {member.label for member in members}
    if empty := next((name for label, name in enumerate(config.outcome_names) if label not in present), None):
        reasons = Counter(member.exclusion for member in members if member.exclusion not in ("", ANOTHER_GROUP))
        counted = "; ".join(f"{reason[0].lower()}{reason[1:]}: {count:,}" for reason, count in reasons.items())
        who = "Nobody" if config.target else f'Nobody in "{empty}"'
        raise UserError(f"{who} can be analysed" + (f" ({counted})." if counted else "."))


def _without_speech(samples: QuerySet[Sample], extractors: list[Extractor]) -> set[int]:
    """Recordings that the import found faulty, and those measured so far in which no sentence was found."""
    recorded = samples.filter(recording__isnull=False)
    unusable, bases = (
        set(recorded.exclude(recording__fault="").values_list("pk", flat=True)),
        list(cache.bases(recorded)),
    )
    for extractor in set(extractors) & set(ACOUSTICS.values()):
        measured = zip(bases, cache.values(bases, extractor), strict=True)
        unusable |= {basis.sample for basis, value in measured if value is not None and not len(value["sentences"])}
    return unusable


def _samples(samples: QuerySet[Sample], config: RunConfig, extractors: list[Extractor]) -> dict[int, list[SampleRow]]:
    """By visit, in time order."""
    sources = {extractor.source for extractor in extractors}
    usable = Q(recording__isnull=False) if Source.RECORDING in sources else Q(pk__in=[])
    if sources - {Source.RECORDING, Source.TABLE}:
        usable |= ~Q(digest="") | Q(redacted__isnull=True)
    if sources == {Source.TABLE}:
        usable = lookup.has_row(extractors)
    samples = samples.filter(usable)
    samples = samples.filter(story__in=config.stories) if config.stories else samples
    fields = ("pk", "language", "digest", "recording__digest", "story", "story__name", "transcriber", "order")
    by_person = defaultdict(list)
    in_time = samples.order_by(F("date").asc(nulls_last=True), F("order").asc(nulls_last=True), "pk")
    rows = in_time.values_list("visit", "date", "words", "interviewer", "story__word_list", *fields)
    for visit, date, words, interviewer, word_list, *row in rows.iterator(5000):
        by_person[visit].append(SampleRow._make([*row, date and date.timestamp(), words, interviewer, word_list]))
    return by_person
