"""A first pass over an import's records, which writes nothing: who is in it, and what must be rejected."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from jobs.batches import batched
from language.catalogue import NAMES
from studies import consent, founding
from studies.consent import ledger
from studies.formats import values
from studies.formats.reading import Reading
from studies.formats.records import Problem, Record, quoted
from studies.formats.values import fold, ids, languages
from studies.importing.copies import Copies
from studies.importing.covariates import Covariates
from studies.importing.options import Options
from studies.importing.outcome import Outcome
from studies.importing.people import Person
from studies.models import Participant, Study, Visit
from studies.participants import identity

Key = tuple[str, str]  # a site's folded name, and its id for the participant
ERASED = "this participant was erased from the study, and cannot be added again. Remove their data from your files."
SPELLED_TWICE = (
    "two ids differ only in their leading zeros or punctuation. Write them alike if they are one person, "
    "or else give one of them another id."
)


class Survey:
    def __init__(
        self, study: Study, site: str, options: Options, reading: Reading, tick: Callable[[], None] = lambda: None
    ) -> None:
        """`study` may be unsaved. `site` is for records that name none. `tick` is called now and then."""
        self.study, self.options, self.reading = study, options, reading
        self.sites = {fold(each.name): each for each in study.sites.all()} if study.pk else {}
        self.groups = {fold(each.name): each for each in study.groups.all()} if study.pk else {}
        self.covariates = Covariates(study.covariates.all() if study.pk else ())
        self.outcome = Outcome()
        self.people: dict[Key, Person] = {}
        self.sample_count = 0
        self._chosen_site = site
        self._default_site = site or (founding.DEFAULT_SITE if not self.sites else "")
        if not site and len(self.sites) == 1:
            self._default_site = next(iter(self.sites.values())).name
        self._spellings = {name: group.name for name, group in self.groups.items()}
        self._numbers = {fold(values.singular(name)): name for name in self._spellings.values()}
        self._details = reading.contents.described
        self._listed: dict[str, set[str]] = defaultdict(set)  # id: the sites that participants tables give it
        self._by_id: dict[str, list[Record]] = defaultdict(list)  # the rows of those tables, by loose id
        self._joined: dict[int, Person] = {}  # by the identity of such a row
        self._copies = Copies()
        self._gather(tick)

    @property
    def accepted(self) -> list[Person]:
        """A table may list a whole registry, so beside samples it adds only the people who gave one."""
        people = (p for p in self.people.values() if not p.conflict and not (p.existing and p.has_withdrawn))
        alone = not self.reading.contents.has_samples
        return [person for person in people if person.sampled or person.existing or alone]

    def language(self, record: Record, person: Person) -> str:
        site = self.sites.get(fold(person.site))
        given = record.language or person.language or self.options.language
        return given or (site.language if site else self.study.language)

    def samples(self) -> Iterator[tuple[Record, Person]]:
        """The second pass: yields the accepted samples, and notes every problem. It can be made once."""
        for problem in self.reading.contents.problems:
            self.outcome.note(problem)
        for item in self.reading.contents.details:
            self._judge(item, self._joined.get(id(item)))
        for item in self.reading.samples():
            person = self.people.get(self._key(item)) if isinstance(item, Record) else None
            if self._judge(item, person):
                assert isinstance(item, Record)
                assert person
                self._copies.add(item, person.number)
                yield item, person
        for problem in (*self._copies.notices(), *self._gaps()):
            self.outcome.note(problem)
        if not self.people and not self.outcome.total("rejected"):
            self.outcome.note(Problem("", None, "There is no table, transcript or recording with data in it."))

    def _gather(self, tick: Callable[[], None]) -> None:
        for record in self._details:
            if record.site:
                self._listed[ids.canonical(record.participant)].add(self._site(record))
            self._by_id[ids.canonical(record.participant)].append(record)
        for number, item in enumerate(self.reading.samples()):
            if isinstance(item, Record) and not self._misnamed(item):
                self.sample_count += item.is_sample
                self._add(self._person(item), item)
            if number % 1000 == 0:
                tick()
        for record in self._details:
            if id(record) not in self._joined and not self._misnamed(record):
                self._joined[id(record)] = person = self._person(record, joining=False)
                self._add(person, record)
        self._compare_with_study()
        for person in self.people.values():
            person.settle(self.covariates)

    def _site(self, record: Record) -> str:
        if record.site:
            return record.site if fold(record.site) in self.sites else values.without_period(record.site)
        if self._chosen_site or not (listed := self._listed.get(ids.canonical(record.participant))):
            return self._default_site
        return next(iter(listed)) if len(listed) == 1 else ""

    def _key(self, record: Record) -> Key:
        return fold(self._site(record)), record.participant.casefold()

    def _person(self, record: Record, *, joining: bool = True) -> Person:
        if (key := self._key(record)) not in self.people:
            person = Person(len(self.people), self._site(record), record.participant, record.file, record.line)
            self.people[key] = person
            if joining:
                self._join(person)
        return self.people[key]

    def _join(self, person: Person) -> None:
        """Their rows of the participants tables come first, since those say which visits there are."""
        rows = self._by_id.get(ids.canonical(person.local_id), [])
        exact = [row for row in rows if row.participant.casefold() == person.local_id.casefold()]
        if not exact and len({row.participant for row in rows}) > 1:
            return
        for row in exact or rows:
            if fold(self._site(row) if row.site else person.site) != fold(person.site) or self._misnamed(
                row, person.site
            ):
                continue
            if (other := self._joined.setdefault(id(row), person)) is person:
                self._add(person, row)
            elif exact and fold(other.site) != fold(person.site):
                other.conflict = person.conflict = (
                    "this id is used at two sites, and the participants table does not say which it means. "
                    "Add a site column to it."
                )
            else:
                other.conflict = person.conflict = SPELLED_TWICE

    def _add(self, person: Person, record: Record) -> None:
        if record.group:
            record.group = self._group(record.group)
            self._spellings.setdefault(fold(record.group), record.group)
            self._numbers.setdefault(fold(values.singular(record.group)), record.group)
        person.add(record, self.covariates)

    def _group(self, name: str) -> str:
        """As the study spells it, or else an earlier row: in any case, and in the singular or the plural."""
        return self._spellings.get(fold(name)) or self._numbers.get(fold(values.singular(name)), name)

    def _misnamed(self, record: Record, site_name: str = "") -> str:
        name = site_name or self._site(record)
        site, allowed = self.sites.get(fold(name)), self.options.sites
        if not name:
            return "it names no site, and there are several. Add a site column, or choose a site."
        if (site is None and self.sites and not self.options.may_add_names) or (
            allowed is not None and (site is None or site.pk not in allowed)
        ):
            yours = ", ".join(site.name for site in self.sites.values() if allowed is None or site.pk in allowed)
            return f"the site {quoted(name)} is not one that you can upload for ({yours}). Correct it, or add the site."
        closed = self.groups and not self.options.may_add_names
        if closed and record.group and fold(self._group(record.group)) not in self.groups:
            known = ", ".join(group.name for group in self.groups.values())
            return (
                f"the group {quoted(record.group)} is not one of this study's ({known}). "
                "Correct it, say what it means in the mapping, or add the group."
            )
        return ""

    def _compare_with_study(self) -> None:
        at_known_sites = {
            (self.sites[site].pk, person.local_id): person
            for (site, _), person in self.people.items()
            if site in self.sites
        }
        published = Participant.objects.published().select_related("group")
        matches = identity.match(at_known_sites, published)
        lost = ledger.LostWithdrawals.of(self.study) if at_known_sites else None
        known = []
        for site_id, person in at_known_sites.items():
            match = matches.get(site_id, identity.Match())
            if match.erasures:
                person.conflict, person.erased = ERASED, True
            elif len(match) > 1:
                person.conflict = "the study has several spellings of this id. Write it exactly as there."
            elif match:
                known.append((person, match.participants[0]))
            elif lost:
                person.ended = {purpose for entry in lost.about(*site_id) for purpose in entry.purposes}
        for pairs in batched(known):
            self._compare(pairs)
        self._reject_double_spellings()

    def _compare(self, pairs: list[tuple[Person, Participant]]) -> None:
        numbers = [participant.pk for _, participant in pairs]
        visits: dict[int, list[Visit]] = defaultdict(list)
        for visit in Visit.objects.published().filter(participant__in=numbers).select_related("group"):
            visits[visit.participant_id].append(visit)
        ended = consent.ended(numbers)
        for person, participant in pairs:
            person.compare(participant, visits[participant.pk])
            person.ended = ended[participant.pk]

    def _reject_double_spellings(self) -> None:
        """Unless the study already holds them as different people."""
        alike: dict[Key, list[Person]] = defaultdict(list)
        for (site, _), person in self.people.items():
            alike[site, ids.canonical(person.local_id)].append(person)
        for people in (people for people in alike.values() if len(people) > 1):
            if len({person.pk for person in people} - {0}) < len(people):
                for person in people:
                    person.conflict = person.conflict or SPELLED_TWICE

    def _judge(self, item: Record | Problem, person: Person | None) -> bool:
        """Whether this is a sample to be stored."""
        note = self.outcome.note
        if isinstance(item, Problem):
            note(item)
            return False
        if person and person.erased:
            named = ids.is_within(person.local_id, item.file) or item.line is None
            note(Problem("A file", None, ERASED) if named else item.problem(ERASED))
            return False
        if rejection := self._misnamed(item, person.site if person else "") or (person and person.conflict):
            note(item.problem(rejection))
            return False
        assert person
        for message in (*item.notices, *self._doubts(item, person)):
            note(item.problem(message, notice=True))
        if not (is_sample := item.is_sample):
            self.outcome.files[item.file]["rows"] += 1
        return is_sample

    def _doubts(self, record: Record, person: Person) -> Iterator[str]:
        for header, raw in record.covariates.items():
            if self.covariates.column(header).typed(raw) is None:
                yield f"{quoted(header)} holds numbers, so {quoted(raw)} was taken for a missing value."
        if record.text:
            expected = self.language(record, person)
            other = languages.other_than(expected, record.text)
            if other or languages.contradicts(record.stated_languages, expected):
                seen = (
                    f"text looks like {NAMES[other]}" if other else f"header says {quoted(record.stated_languages[0])}"
                )
                yield (
                    f"the {seen}, but it will be analysed as {NAMES[expected]}. "
                    "If that is wrong, give its language with the upload, or in a language column."
                )

    def _gaps(self) -> Iterator[Problem]:
        listed = bool(self._details)
        described = {person.number for person in self._joined.values()}
        accepted = {person.number for person in self.accepted}
        for person in (person for person in self.people.values() if not person.conflict):
            message = ""
            if person.has_withdrawn:
                continue
            if person.number not in accepted:
                message = (
                    "this participant has no sample, and was not added. Upload the table alone to add such people."
                )
            elif listed and person.number not in described and not person.existing:
                message = "no row of the participants table describes this participant. Check their id."
            elif person.birth and person.age is None:
                message = "a birth date is never stored, and gives an age only beside a date. Add the date or the age."
            if message:
                yield Problem(person.file, person.line, message, notice=True)
