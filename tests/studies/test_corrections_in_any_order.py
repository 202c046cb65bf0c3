"""Random sequences of sheets, respelled, reordered, corrected and undone, give one import of what should stand."""

import random

import pytest

from tests.studies.sheets import master, one_import, send, state, text, undo

pytestmark = pytest.mark.usefixtures("quick_redaction")

OF_A_PERSON = {
    "group": ["Patient", "Control", "MCI"],
    "sex": ["F", "M", "other"],
    "age": range(60, 70),
    "schooling": range(5),
}


def sheet(rng, with_visits):
    """Some people, with some of their samples and some of the columns, and other values here and there."""
    rows, columns = [], [name for name in OF_A_PERSON if name == "group" or rng.random() < 0.8]
    dated = rng.random() < 0.5
    for usual in rng.sample(master(5), rng.randint(2, 5)):
        own = {name: rng.choice(OF_A_PERSON[name]) if rng.random() < 0.25 else usual[name] for name in columns}
        stories = rng.sample(["Garden", "Market"], rng.randint(1, 2))
        for visit in ["Baseline", "Year 1"] if with_visits else [""]:
            for story in stories:
                words = text(f"{usual['id']} {visit} {story} {rng.random() < 0.2}") + rng.choice(["", "", " So."])
                row = {"id": usual["id"], "site": usual["site"], **own, "visit": visit, "story": story, "text": words}
                rows.append(row | {"date": f"202{len(visit) % 8}-01-05"} if dated else row)
    return rows


def respelled(rng, rows):
    spell_id, spell = rng.choice([str, int]), rng.choice([str, str.upper, str.lower])
    spelled = [r | {"id": spell_id(r["id"]), "story": spell(r["story"]), "visit": spell(r["visit"])} for r in rows]
    return rng.sample(spelled, len(spelled))


def what_should_stand(uploads):
    """The first value of each field, unless a later upload was told to replace it."""
    people, samples = {}, {}
    for rows, replace in uploads:
        for row in rows:
            person = people.setdefault(row["id"], {})
            sample = samples.setdefault((row["id"], row["visit"], row["story"]), {})
            for name, value in row.items():
                held = person if name in OF_A_PERSON else sample
                if replace or name not in held:
                    held[name] = value
    return [sample | people[id] for (id, *_), sample in samples.items()]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))])
def test_the_study_equals_one_import_of_what_should_stand(study, seed):
    rng, standing = random.Random(seed), {}
    for _ in range(7):
        if standing and rng.random() < 0.35:
            undo(batch := rng.choice(list(standing)))
            del standing[batch]
        else:
            rows, replace = sheet(rng, with_visits=seed % 2), rng.random() < 0.5
            standing[send(study, respelled(rng, rows), replace=replace)] = rows, replace
        expected = what_should_stand(standing.values())
        assert state(study) == (one_import(expected) if expected else ({}, [[], [], [], []]))
