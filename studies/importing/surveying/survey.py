"""Read an import's files once, and write nothing: who is in them, and what must be rejected."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, tzinfo
from functools import cache, lru_cache

from django.utils import timezone

from studies import founding
from studies.corrections import dossiers
from studies.corrections.names import Names
from studies.formats import values
from studies.formats.reading import Reading
from studies.formats.records import Problem, Record, quoted
from studies.formats.values import fold, ids, languages
from studies.importing.options import Options
from studies.importing.surveying import questions, recognising
from studies.importing.surveying.arrivals import Arrival, Arrivals
from studies.importing.surveying.copies import Copies
from studies.importing.surveying.covariates import Covariates
from studies.importing.surveying.outcome import Outcome
from studies.importing.surveying.people import Person, SaidGroup
from studies.models import Study
from studies.models.people import Alias
from studies.storage import page_cache

Key = tuple[str, str]  # a site's name, and its id for the participant
_CHOOSE_A_SITE = "choose a site for all such rows (--site)."


class Survey:
    def __init__(
        self, study: Study, site: str, options: Options, reading: Reading, tick: Callable[[], None] = lambda: None
    ) -> None:
        """`study` may be unsaved. `site` is for records that name none. `tick` is called now and then."""
        self.study, self.options, self.reading = study, options, reading
        self.names = Names(study, options.language)
        self.covariates = Covariates(self.names)
        self.outcome, self.arrivals = Outcome(), Arrivals()
        self.people: dict[Key, Person] = {}
        self.sample_count = 0
        self.stories = Counter[str]()
        self.sound_hash = lru_cache(maxsize=64)(self._sound_hash)
        self._sites = list(self.names.rows["site"].values())
        self._own_sites = [row for row in self._sites if options.sites is None or row.pk in options.sites]
        self._groups = [row.name for row in self.names.rows["group"].values()]
        self._chosen_site = self._default_site = self.names.spelled("site", site)
        if not site and len(self._sites) < 2:
            self._default_site = self._sites[0].name if self._sites else founding.DEFAULT_SITE
        self._singulars = {fold(values.singular(name)): name for name in self._groups}
        self._group, self._misnamed = cache(self._spelled_group), cache(self._misnaming)
        self._details = reading.contents.described
        self._listed: dict[str, set[str]] = defaultdict(set)  # id: the sites that participants tables give it
        self._by_id: dict[str, list[Record]] = defaultdict(list)  # the rows of those tables, by loose id
        self._joined: dict[int, Person] = {}  # by the identity of such a row
        self._textless: list[tuple[Record, Person]] = []  # a REDCap export has such rows among its samples
        self._aliases = self._merged_ids() if study.pk else {}
        self._lost: dict[str, set[str]] = defaultdict(set)  # by group, the ids of rows that were rejected at once
        self._overruled: set[str] = set()
        self._copies, self._languages = Copies(), languages.Check(reading.mapping, reading.understood)
        self._gather(tick)
        self._weigh()

    @property
    def accepted(self) -> list[Person]:
        return [] if self.outcome.stopped else self._wanted()

    def check(self, arrival: Arrival, person: Person) -> None:
        """Give notice of what is doubtful about an accepted sample."""
        self._copies.add(arrival, person.number)
        if arrival.notices or arrival.covariates:
            self._notify(arrival, person)

    def conclude(self) -> None:
        """Once the accepted samples have been checked."""
        for problem in self._copies.notices():
            self.outcome.note(problem)
        self.arrivals.close()

    def _wanted(self) -> list[Person]:
        """A table may list a whole registry, so beside samples it adds only the people who gave one."""
        alone = not self.reading.contents.has_samples
        return [p for p in self.people.values() if p.occasions and not p.conflict and (p.rows or p.existing or alone)]

    def _gather(self, tick: Callable[[], None]) -> None:
        for record in self._details:
            if record.site:
                self._listed[ids.canonical(record.participant)].add(self._site(record))
            self._by_id[ids.canonical(record.participant)].append(record)
        for problem in self.reading.contents.problems:
            self.outcome.note(problem)
        seen: dict[tuple[str, str, str], Person] = {}
        zone = timezone.get_current_timezone()
        for number, item in enumerate(self.reading.samples()):
            if number % 2000 == 0:
                tick()
            if isinstance(item, Problem):
                self.outcome.note(item)
                continue
            if not (person := seen.get(who := (item.site, item.participant, item.group))):
                if self._rejects(item, self._site(item)):
                    continue
                person = seen[who] = self._person(item)
            if item.text or item.audio:
                self._add_sample(number, item, person, zone)
            else:
                self._add(person, item)
                self._textless.append((item, person))
        for item in self.reading.contents.details:
            if isinstance(item, Problem):
                self.outcome.note(item)
            elif id(item) not in self._joined and not self._rejects(item, self._site(item)):
                self._joined[id(item)] = person = self._person(item, joining=False)
                self._add(person, item)

    def _add_sample(self, number: int, record: Record, person: Person, zone: tzinfo) -> None:
        usual = person.language or self.options.language
        if doubt := self._languages.problem(record, usual or self.names.language_at(person.site)):
            self.outcome.note(doubt, person if doubt.notice else None)
            if not doubt.notice:
                self._note_loss(record)
                return
        language = record.language or usual
        label = self._add(person, record, is_sample=True)
        story = record.story and self.names.spelled("story", record.story)
        moment = record.date
        if moment and not moment.tzinfo:
            moment = datetime.combine(moment, moment.time(), zone)
        date = moment.timestamp() if moment else None
        own = dossiers.sample_values(label, story, date, record.order, record.transcriber, record.interviewer)
        if language:
            own["language"] = language
        turns = [vars(turn) for turn in record.turns] if record.turns else record.turns
        about = (number, record.file, record.line, own, record.text, turns, record.covariates)
        self.arrivals.add(person.number, (*about, record.audio, record.audio_fault, record.notices))
        self.sample_count += 1
        if story:
            self.stories[story] += 1

    def _add(self, person: Person, record: Record, *, is_sample: bool = False) -> str:
        """Returns the label of the record's visit."""
        if record.group:
            record.group = self._group(record.group)
        if record.visit:
            record.visit = self.names.spelled("visit", record.visit)
        if record.gender:
            record.gender = self.names.spelled("gender", record.gender)
        return person.add(record, self.covariates, is_sample=is_sample).label

    def _site(self, record: Record) -> str:
        if record.site:
            name = record.site if self.names.find("site", record.site) else values.without_period(record.site)
            return self.names.spelled("site", name)
        if self._chosen_site or not (listed := self._listed.get(ids.canonical(record.participant))):
            return self._default_site
        return next(iter(listed)) if len(listed) == 1 else ""

    def _merged_ids(self) -> dict[Key, Key]:
        sites = self.names.by_number["site"]
        aliases = Alias.objects.filter(participant__study=self.study, participant__site__in=self._own_sites)
        return {
            (sites[alias.site_id], ids.canonical(alias.local_id)): (sites[owner.site_id], owner.local_id)
            for alias in aliases.select_related("participant")
            if (owner := alias.participant)
        }

    def _person(self, record: Record, *, joining: bool = True) -> Person:
        site, local_id = self._site(record), record.participant
        if self._aliases:
            site, local_id = self._aliases.get((site, ids.canonical(local_id)), (site, local_id))
        if (key := (site, local_id.casefold())) not in self.people:
            person = Person(len(self.people), site, local_id, record.file, record.line, self.names.visit_order)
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
            if (row.site and self._site(row) != person.site) or self._misnamed(person.site, row.group):
                continue
            if (other := self._joined.setdefault(id(row), person)) is person:
                self._add(person, row)
            elif exact and other.site != person.site:
                other.conflict = person.conflict = (
                    "this id is used at two sites, and the participants table does not say which it means. "
                    "Add a site column to it."
                )
            else:
                other.conflict = person.conflict = recognising.SPELLED_TWICE

    def _spelled_group(self, name: str) -> str:
        """As the study spells it, or else an earlier row: in any case, and in the singular or the plural."""
        if row := self.names.find("group", name):
            return row.name
        return self._singulars.setdefault(fold(values.singular(name)), name)

    def _rejects(self, record: Record, site: str) -> bool:
        if question := self._misnamed(site, record.group):
            self.outcome.note(Problem(record.file, record.line, question, question=True))
            self._note_loss(record)
        return bool(question)

    def _note_loss(self, record: Record) -> None:
        if record.group:
            self._lost[self._group(record.group)].add(record.participant)

    def _misnaming(self, site: str, group: str) -> str:
        may_add = self.options.may_add_names
        if site and site not in [row.name for row in self._own_sites]:
            may_add_site = (may_add or not self._sites) and self.options.sites is None
            if not may_add_site:
                yours = ", ".join(row.name for row in self._own_sites)
                return (
                    f"the site {quoted(site)} is not one that you can upload for ({yours}). "
                    "Correct it, or add the site."
                )
        if group and self._groups and not may_add and self._group(group) not in self._groups:
            return (
                f"the group {quoted(group)} is not one of this study's ({', '.join(self._groups)}). "
                "Correct it, say what it means in the mapping, or add the group."
            )
        return ""

    def _weigh(self) -> None:
        """Settle who is accepted, and note why anyone is not."""
        people, note = list(self.people.values()), self.outcome.note
        recognising.recognise(people, self.names, self._own_sites, self.arrivals)
        for person in people:
            person.settle(self.covariates, self._referee)
            if not person.site:
                person.ask(self._why_no_site(person))
                self.outcome.asks.add("site")
        if self._overruled or any(person.dispute for person in people):
            self.outcome.asks.add("groups_from")
        questions.ask_whose_groups_count(people)
        meant = {meaning for kind in ("group", "site") for meaning in self.reading.mapping.meanings(kind).values()}
        questions.ask_about_typos(people, self.names, meant)
        lost = [person for person in people if person.conflict and not person.erased]
        unknown = Counter({group: len(members) for group, members in self._lost.items()})
        reason = questions.reason_to_stop(self._wanted(), lost, self.outcome.total("rejected"), unknown)
        if reason:
            self.outcome.asks.add("partial")
            self.outcome.stopped = "" if self.options.partial else reason
        for person in people:
            if person.conflict:
                for arrival in self.arrivals.of(person.number):
                    self._reject(arrival, person)
        joined = [(record, self._joined[id(record)]) for record in self._details if id(record) in self._joined]
        for record, person in [*joined, *self._textless]:
            if person.conflict:
                self._reject(record, person)
            else:
                self._notify(record, person)
                self.outcome.files[record.file]["rows"] += 1
        self._note_gaps()
        for problem in self._new_names():
            note(problem)
        if not self.people and not self.outcome.total("rejected"):
            note(Problem("", None, "There is no table, transcript or recording with data in it."))

    def _referee(self, in_files: SaidGroup, in_table: SaidGroup) -> SaidGroup | None:
        """What the user asked for outranks what was merely found."""
        mapping, choice = self.options.mapping, self.options.groups_from
        by_layout = "{group" in mapping.layout
        by_table = any(in_table.file.startswith(name) for name in mapping.participants)
        if not choice and by_layout != by_table and in_files.line is None:
            choice = "files" if by_layout else "table"
        if choice == "files":
            self._overruled.add(f"{in_table.file} gives other groups than the samples' files or folders, which count.")
        elif choice == "table":
            self._overruled.add(f"The samples' files or folders give other groups than {in_table.file}, which counts.")
        return {"files": in_files, "table": in_table}.get(choice)

    def _why_no_site(self, person: Person) -> str:
        if len(self._listed.get(ids.canonical(person.local_id), ())) > 1:
            return f"the participants table has this id at several sites. Give each sample's site, or {_CHOOSE_A_SITE}"
        if any(table.name == person.file and "site" in table.roles for _, table in self.reading.contents.tables):
            return f"its site is empty. Fill it in, or {_CHOOSE_A_SITE}"
        if self._listed:
            return f"no row of the participants table gives this id a site. Check the id, or {_CHOOSE_A_SITE}"
        return (
            "it names no site, and the study has several. Say in the mapping which column is the site "
            f"(--column site=HEADER), or {_CHOOSE_A_SITE}"
        )

    def _reject(self, row: Record | Arrival, person: Person) -> None:
        if not person.erased:
            self.outcome.note(Problem(row.file, row.line, person.conflict, question=person.in_question), person)
        elif row.line is None or ids.is_within(person.local_id, row.file):
            self.outcome.note(Problem("A file", None, person.conflict))
        else:
            self.outcome.note(Problem(row.file, row.line, person.conflict))

    def _notify(self, row: Record | Arrival, person: Person) -> None:
        missing = [
            f"{quoted(header)} holds numbers, so {quoted(raw)} was taken for a missing value."
            for header, raw in row.covariates.items()
            if self.covariates.column(header).typed(raw) is None
        ]
        for message in (*row.notices, *missing):
            self.outcome.note(Problem(row.file, row.line, message, notice=True), person)

    def _note_gaps(self) -> None:
        described = {person.number for person in self._joined.values()}
        wanted = {person.number for person in self._wanted()}
        for person in self.people.values():
            if person.conflict or person.has_withdrawn or not person.occasions:
                continue
            if person.number not in wanted:
                message = (
                    "this participant has no sample, and was not added. Upload the table alone to add such people."
                )
            elif self._details and person.number not in described and not person.existing:
                message = "no row of the participants table describes this participant. Check their id."
            elif person.birth and person.age is None:
                message = "a birth date is never stored, and gives an age only beside a date. Add the date or the age."
            else:
                continue
            self.outcome.note(Problem(person.file, person.line, message, notice=True), person)

    def _new_names(self) -> Iterator[Problem]:
        people = self._wanted()
        for message in sorted(self._overruled):
            yield Problem("", None, f"{message} You can choose otherwise (--groups-from).", notice=True)
        groups = {occasion.group for person in people for occasion in person.occasions.values()}
        if self._groups and (new := sorted(groups - {"", *self._groups})):
            message = f"The study gains the group {', '.join(map(quoted, new[:10]))}, beside {', '.join(self._groups)}."
            yield Problem("", None, message, notice=True)
        genders = page_cache.distinct(self.study.participants.all(), "gender") if self.study.pk else []
        stories = [row.name for row in self.names.rows["story"].values()]
        yield from questions.near_misses("gender", (p.gender for p in people), ["female", "male", *genders])
        yield from questions.near_misses("story", self.stories.elements(), stories)
        yield from questions.near_misses("visit", (v for p in people for v in p.occasions), self.names.visit_order)

    def _sound_hash(self, name: str) -> str:
        with self.reading.contents.recordings.named[name].open() as file:
            return dossiers.sound_hash(file)
