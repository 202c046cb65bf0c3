"""Record consent from a table: a row for each decision, or a row for each person with a column for each purpose."""

import datetime
import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.audit import Actor
from loquela.errors import UserError
from studies import consent
from studies.consent import Action
from studies.formats import values
from studies.formats.files.sources import Source
from studies.formats.limits import LONGEST_NAME, TooMuch
from studies.formats.records import Problem, Unreadable
from studies.formats.tables import grids, workbooks
from studies.formats.values import columns, dates, fold
from studies.models import ConsentForm, Participant, Purpose, Study
from studies.participants import identity

HEADERS = {
    "participant": ("code",),
    "date": ("consent date", "date of consent", "date signed", "signed"),
    "decision": ("decision", "action", "consent status", "status", "consent", "consentimiento", "consentimento"),
    "purposes": ("purposes", "purpose"),
    "form": ("form", "consent form"),
    "version": ("version", "form version"),
    "expires": ("expires", "expiry", "expiry date", "expiration date", "valid until"),
    "proxy": ("proxy", "by proxy"),
    **{purpose: (purpose, f"{purpose} consent", f"consent {purpose}") for purpose in Purpose.values},
}
YES, NO = ("yes", "y", "true", "1", "si", "sim"), ("no", "n", "false", "0", "nao")
DECISIONS = {
    **dict.fromkeys(("given", "granted", "consented", *YES), Action.GIVEN),
    **dict.fromkeys(("refused", "declined", *NO), Action.REFUSED),
    **dict.fromkeys(("withdrawn", "withdrew", "withdrawal", "revoked", "retirado"), Action.WITHDRAWN),
}
ROWS_AT_ONCE = 100
Cells = dict[str, str]


@dataclass
class Report:
    recorded: int = 0  # one for each person and purpose
    repeats: int = 0  # these say what stands already
    superseded: int = 0  # these are on record, and a later decision stands
    problems: list[Problem] = field(default_factory=list)


def record(
    study: Study, people: QuerySet[Participant], name: str, file: IO[bytes], date_order: str, by: Actor
) -> Report:
    """Valid rows are recorded, and the others listed. A row that would change nothing is not recorded again."""
    try:
        rows = _read(name, file)
    except (Unreadable, TooMuch) as error:
        return Report(problems=[Problem(name, None, str(error))])
    typed = (cells.get(key, "") for _, cells in rows for key in ("date", "expires"))
    recorder = _Recorder(study, people, date_order or dates.order_of(typed), by)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        with transaction.atomic():
            for line, cells in rows[start : start + ROWS_AT_ONCE]:
                try:
                    if notice := recorder.add(cells):
                        recorder.report.problems.append(Problem(name, line, notice, notice=True))
                except (Unreadable, UserError) as error:
                    recorder.report.problems.append(Problem(name, line, str(error)))
    return recorder.report


def _columns(headers: list[str]) -> dict[str, int]:
    keys = list(map(columns.key, headers))
    usual = {columns.role_of(header): at for at, header in reversed(list(enumerate(headers)))}
    known = {key: [columns.key(name) for name in names] for key, names in HEADERS.items()}
    own = {key: keys.index(name) for key, names in known.items() for name in names[::-1] if name in keys}
    # Beside the date of a visit, the date of consent is meant.
    return own | {key: usual[key] for key in ("participant", "site", *{"date"} - own.keys()) if key in usual}


def _read(name: str, file: IO[bytes]) -> list[tuple[int, Cells]]:
    content = file.read()
    source = Source(name, len(content), lambda: io.BytesIO(content))
    sheets = [(grid, _columns(grid.headers)) for grid in grids.of(source, _fit, workbooks.Room())]
    usable = [each for each in sheets if "participant" in each[1] and each[1].keys() & {"decision", *Purpose.values}]
    if not usable:
        raise Unreadable('the table needs a column "participant", and a column "decision" or one for each purpose.')
    if len(usable) > 1:
        raise Unreadable("several sheets hold decisions. Put them on one, or send each as a file of its own.")
    (grid, entries_read), body = usable[0], []
    for line, cells in grid.rows():
        if not isinstance(cells, list):  # a withdrawal must not be passed over
            raise Unreadable(f"row {line} cannot be read: {cells}")
        body.append((line, cells))
    return [(line, _cells(cells, entries_read)) for line, cells in body if any(map(str.isalnum, "".join(cells)))]


def _fit(cells: list[str]) -> int:
    return len(_columns(cells))


def _cells(row: list[str], found: dict[str, int]) -> Cells:
    typed = {key: values.whole(values.name(row[at][:LONGEST_NAME])) for key, at in found.items() if at < len(row)}
    return {key: value for key, value in typed.items() if key == "participant" or not values.is_missing(value)}


def _word(typed: str) -> str:
    return fold(typed).rstrip(".")


class _Recorder:
    def __init__(self, study: Study, people: QuerySet[Participant], date_order: str, by: Actor) -> None:
        self.people, self.date_order, self.by = people.select_related("study"), date_order, by
        self.sites = {fold(site.name): site for site in study.sites.all()}
        self.forms = list(study.consent_forms.all())
        self.report = Report()

    def add(self, cells: Cells) -> str:
        participant, form = self._participant(cells), self._form(cells)
        decided, date = _decisions(cells, form), self._date(cells.get("date"))
        if date is None and Action.GIVEN in decided:
            raise Unreadable("consent that was given needs its date. Fill in the date column.")
        if _word(cells.get("proxy", "no")) not in YES + NO:
            raise Unreadable("the proxy column takes yes or no.")
        expires, by_proxy = self._date(cells.get("expires")), _word(cells.get("proxy", "no")) in YES
        notice = ""
        # Refusals go first, so that a fault in what the row gives cannot hold back what it takes away.
        for action, purposes in sorted(decided.items(), key=lambda item: item[0] == Action.GIVEN):
            if date is None:
                new = self._undated(participant, action, purposes)
            else:
                day = consent.effective_date(date)
                last_day = consent.expiry(day, purposes, form, expires) if action == Action.GIVEN else None
                said = {"action": action, "date": day, "form": form, "expires": last_day, "by_proxy": by_proxy}
                new = self._dated(participant, purposes, said)
            if new:
                consent.record(
                    participant, action, new, self.by, date=date, form=form, expires=expires, by_proxy=by_proxy
                )
                self.report.recorded += len(new)
            if outranked := consent.outranked(participant, action, purposes):
                notice = f"this changes nothing, because {outranked}"
        return notice

    def _dated(self, participant: Participant, purposes: list[str], said: dict[str, Any]) -> list[str]:
        """The purposes for which the row is news. On the same day as the standing decision, it replaces that."""
        standing = consent.standing().filter(participant=participant, purpose__in=purposes, attested=False)
        repeats = set(standing.filter(**said).values_list("purpose", flat=True))
        later = standing.filter(date__gt=said["date"]).values("purpose")
        earlier = participant.consent_events.filter(purpose__in=later, attested=False, **said)
        superseded = set(earlier.values_list("purpose", flat=True))
        self.report.repeats += len(repeats)
        self.report.superseded += len(superseded)
        return [purpose for purpose in purposes if purpose not in repeats | superseded]

    def _undated(self, participant: Participant, action: str, purposes: list[str]) -> list[str]:
        """A refusal or withdrawal without a date counts from today, unless it may be an old one that is sent again."""
        standing = consent.standing().filter(participant=participant, purpose__in=purposes)
        repeats = set(standing.filter(action=action).values_list("purpose", flat=True))
        on_record = set(participant.consent_events.filter(action=action).values_list("purpose", flat=True))
        if on_record.issuperset(purposes) and (newer := standing.filter(action=Action.GIVEN).first()):
            raise Unreadable(
                f"it has no date. Consent was {action} before and given again on {newer.date}, which still stands. "
                "Add the date of this decision."
            )
        self.report.repeats += len(repeats)
        return [purpose for purpose in purposes if purpose not in repeats]

    def _participant(self, cells: Cells) -> Participant:
        sites = [site for name, site in self.sites.items() if name == fold(cells.get("site", name))]
        match = identity.find(cells.get("participant", ""), sites, self.people.filter(site__in=sites))
        if not match.participants:
            raise Unreadable("no participant that you manage has this code or id. Correct it, or add them first.")
        # Consent meant for someone who was erased must not go to their namesake at another site.
        erased = [erasure for erasure in match.erasures if self.people.filter(site=erasure.site_id).exists()]
        if len(match.participants) > 1 or erased:
            raise Unreadable("several participants have this id. Add a site column, or give the participant's code.")
        return match.participants[0]

    def _form(self, cells: Cells) -> ConsentForm | None:
        if not cells.keys() & {"form", "version"}:
            return None
        fitting = [
            form
            for form in self.forms
            if _word(cells.get("form", form.name)) == _word(form.name)
            and cells.get("version", str(form.version)).lstrip("vV") == str(form.version)
        ]
        if len(fitting) != 1:
            known = "; ".join(map(str, self.forms)) or "none yet"
            raise Unreadable(f"the form and version must name exactly one of this study's ({known}).")
        return fitting[0]

    def _date(self, typed: str | None) -> datetime.date | None:
        return dates.read(typed, self.date_order).date() if typed else None


def _decisions(cells: Cells, form: ConsentForm | None) -> dict[str, list[str]]:
    """The purposes under each decision. A purpose's own column overrides the row's decision."""

    def decision(key: str) -> str:
        if _word(cells[key]) not in DECISIONS:
            raise Unreadable(f"the {key} column takes given (or yes), refused (or no) or withdrawn.")
        return DECISIONS[_word(cells[key])]

    chosen = {purpose: decision(purpose) for purpose in Purpose.values if purpose in cells}
    if "decision" in cells:
        action, named = decision("decision"), re.findall(r"\w+", fold(cells.get("purposes", "")))
        if set(named) - {*Purpose.values, "all", "and"}:
            raise Unreadable(f"the purposes are {', '.join(Purpose.values)}, or all.")
        purposes = [purpose for purpose in Purpose.values if purpose in named or "all" in named]
        if action == Action.GIVEN:
            chosen = dict.fromkeys(purposes or (form.purposes if form else ()), action) | chosen
        else:  # unless it says otherwise, it ends everything, whatever was ticked before
            chosen |= dict.fromkeys(purposes or Purpose.values, action)
    if not chosen:
        raise Unreadable("it does not say what was decided for which purposes. Name them, or a form.")
    decided = defaultdict(list)
    for purpose, action in chosen.items():
        decided[action].append(purpose)
    return decided
