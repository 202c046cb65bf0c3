"""What an import would do, found by the same steps and without writing."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from studies.importing import completing, sifting
from studies.importing.sifting import Arrival
from studies.importing.survey import Survey

EXAMPLES = 6
OPENING = 200  # characters of each


def of(survey: Survey) -> dict[str, Any]:
    examples: list[dict[str, Any]] = []
    stories, shown = Counter[str](), Counter[int]()
    for part in sifting.new_samples(survey, stored_at_once=False):
        for arrival in part:
            stories[arrival.record.story] += 1
            if len(examples) < EXAMPLES and shown[arrival.person.number] < 2:
                shown[arrival.person.number] += 1
                examples.append(_example(arrival))
    outcome, understood = survey.outcome, survey.reading.understood
    outcome.updated = len(completing.planned(survey))
    people = outcome.people.values()
    return outcome.report(understood.formats, every_file=True) | {
        "genders": dict(Counter(person.gender for person in people if person.gender)),
        "sites": dict(Counter(person.site for person in people)),
        "stories": {name: count for name, count in stories.most_common(30) if name},
        "covariates": {column.name: column.numeric for column in survey.covariates.values()},
        "examples": examples,
        "understood": {name: value for name, value in asdict(understood).items() if name != "formats"},
    }


def _example(arrival: Arrival) -> dict[str, Any]:
    record, person = arrival.record, arrival.person
    return {
        "participant": person.local_id,
        "group": person.occasion_of(record).group or person.group,
        "gender": person.gender,
        "age": person.age,
        "visit": person.occasion_of(record).label,
        "story": record.story,
        "date": record.date.date().isoformat() if record.date else "",
        "text": " ".join(record.text[:OPENING].split()) + ("…" if len(record.text) > OPENING else ""),
        "recording": bool(record.audio),
    }
