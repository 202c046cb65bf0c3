"""How a finished run's data differs from today's, and why."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from accounts.models import AuditEvent
from loquela.errors import UserError
from modeling.models import Run, RunParticipant
from modeling.runs import cohorts, lifecycle, selection, snapshot
from studies.models import Participant
from studies.participants import sealing
from studies.storage.page_cache import cached_until_write

_DIFFERENCES = {
    "removed": "{people} no longer in the study",
    "consent": "{people} no longer covered by consent",
    "sealed": "{people} now in a sealed holdout",
    "excluded": "{people} no longer selected by its settings",
    "outcome": "the group or the score of {whose} has changed",
    "details": "the age, gender, site or covariates of {whose} have changed",
    "texts": "a text or a recording of {whose} has changed",
    "samples": "samples of {whose} have been added, removed or moved",
    "joined": "{further} would now be included",
}
_CAUSES = {  # by the start of an action on the audit trail
    "import.publish": "an upload was imported",
    "import.undo": "an upload was undone",
    "participant.erase": "a participant was erased",
    "participant.merge": "participants were merged",
    "name.merge": "names were merged",
    "consent.": "consent was recorded or withdrawn",
    "redaction.accept": "a redaction was corrected",
    "redaction.reject": "a redaction was corrected",
    "redaction.list": "the redaction lists changed",
    "redaction.unlist": "the redaction lists changed",
    "transcript.": "a transcript was made or corrected",
    "holdout.seal": "a holdout was sealed",
    "sample.delete": "a sample was deleted",
    **dict.fromkeys(
        ("participant.add", "participant.change", "sample.add", "sample.change"), "data was edited by hand"
    ),
    "visit.": "visits were edited or reordered",
    "covariate.": "a covariate was renamed or removed",
}
_READING = "redaction.lists.read"


@dataclass(frozen=True)
class DataChanges:
    counts: dict[str, int]  # of people, by the keys of _DIFFERENCES
    causes: list[str]
    obstacle: str  # why the run could not be made today

    def sentence(self, *, masked: bool = False) -> str:
        """Empty while nothing has changed. Readers of aggregates get no counts."""
        clauses = [_clause(key, count, masked) for key in _DIFFERENCES if (count := self.counts.get(key))]
        if not clauses and not self.obstacle:
            return ""
        text = f"Its data has changed since this run was made{': ' if clauses else ''}{'; '.join(clauses)}."
        if self.causes:
            text += f" In that time, {_listing(self.causes)}."
        if self.obstacle:
            text += " It could not be made today." + ("" if masked else f" {self.obstacle}")
        return text


def since(run: Run) -> DataChanges:
    """Choosing the cohort again takes time, so it is done only if the trail shows that something has happened.

    In a large study it is not done at all, and only those who have left are counted.
    """
    events = AuditEvent.objects.filter(study_id=run.study_id, time__gt=run.created).exclude(action=_READING)
    actions = [action for action, _ in events.values_list("action").annotate(Count("pk")).order_by()]
    causes = [words for start, words in _CAUSES.items() if any(action.startswith(start) for action in actions)]
    counts, obstacle = _compared(run, bool(causes) and not lifecycle.is_large(run.study))
    return DataChanges(counts, list(dict.fromkeys(causes)), obstacle)


@cached_until_write(32)
def _compared(run: Run, in_full: bool) -> tuple[dict[str, int], str]:
    members = snapshot.members_of(run)
    present = members.filter(participant__in=Participant.objects.published())
    sealed = present.filter(participant__in=sealing.sealed(run.study_id)).count()
    staying = snapshot.remaining(run)
    counts = Counter(removed=run.size - present.count(), sealed=sealed)
    counts["consent"] = present.count() - sealed - staying.count()
    if not in_full:
        return counts, ""
    try:
        today = selection.select(run.study, run.config)
    except UserError as error:
        return counts, str(error)
    return counts + _differences(staying, {member.participant_id: member for member in selection.included(today)}), ""


def _differences(members: QuerySet[RunParticipant], today: dict[int, RunParticipant]) -> Counter[str]:
    counts = Counter[str]()
    for member in members.iterator(200):
        if not (now := today.pop(member.participant_id, None)):
            counts["excluded"] += 1
            continue
        counts["outcome"] += (member.label, member.details["target"]) != (now.label, now.details["target"])
        counts["details"] += _details(member) != _details(now)
        before, after = ({row.id: row for row in cohorts.sample_rows([each])} for each in (member, now))
        pairs = [(before[pk], after[pk]) for pk in before.keys() & after.keys()]
        counts["texts"] += any((old.text, old.recording) != (new.text, new.recording) for old, new in pairs)
        counts["samples"] += before.keys() != after.keys() or any(old.story_id != new.story_id for old, new in pairs)
    counts["joined"] = len(today)
    return counts


def _details(member: RunParticipant) -> list[Any]:
    details: Any = member.details
    return [details[name] for name in ("age", "gender", "site", "covariates")]


def _clause(key: str, count: int, masked: bool) -> str:
    whose = f"{'some' if masked else f'{count:,}'} of its people"
    one = count == 1 and not masked
    further = "more people" if masked else f"{count:,} more {'person' if one else 'people'}"
    return _DIFFERENCES[key].format(people=f"{whose} {'is' if one else 'are'}", whose=whose, further=further)


def _listing(causes: list[str]) -> str:
    return f"{', '.join(causes[:-1])} and {causes[-1]}" if len(causes) > 1 else causes[0]
