"""What an import would do, found by the same steps and without writing."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from studies.importing import plans
from studies.importing.surveying import changes
from studies.importing.surveying.arrivals import Arrival
from studies.importing.surveying.people import Person
from studies.importing.surveying.survey import Survey

EXAMPLES = 6
OPENING = 200  # characters of each


def of(survey: Survey) -> dict[str, Any]:
    examples: list[dict[str, Any]] = []
    stories = Counter[str]()
    for part in plans.made(survey):
        for plan in part:
            stories.update(arrival.values["story"] for arrival in plan.new if "story" in arrival.values)
            examples += [_example(arrival, plan.person) for arrival in plan.new[: min(2, EXAMPLES - len(examples))]]
    outcome, understood = survey.outcome, survey.reading.understood
    people = outcome.people.values()
    return outcome.report(understood.formats, ended=False) | {
        "genders": dict(Counter(person.gender for person in people if person.gender)),
        "sites": dict(Counter(person.site for person in people)),
        "stories": dict(stories.most_common(30)),
        "covariates": {column.name: column.numeric for column in survey.covariates.values()},
        "known": sum(bool(person.existing) for person in survey.accepted),
        "examples": examples,
        "understood": {name: value for name, value in asdict(understood).items() if name != "formats"},
    }


def _example(arrival: Arrival, person: Person) -> dict[str, Any]:
    values, text = arrival.values, arrival.text
    return {
        "participant": person.local_id,
        "group": person.occasions[values.get("visit", "")].group or person.group,
        "gender": person.gender,
        "age": person.age,
        "visit": values.get("visit", ""),
        "story": values.get("story", ""),
        "date": changes.shown("date", values["date"])[0][1][:10] if "date" in values else "",
        "text": " ".join(text[:OPENING].split()) + ("…" if len(text) > OPENING else ""),
        "recording": bool(arrival.audio),
    }
