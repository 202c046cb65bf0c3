"""The example's invented participants."""

import random
from dataclasses import dataclass, replace

SITES = ("North clinic", "Harbour hospital", "Hill university")
CONTROL, PATIENT, RELATIVE = "Control", "Patient", "Well relative"


@dataclass(frozen=True)
class Person:
    id: str
    site: str
    group: str
    gender: str
    age: int
    schooling: int
    trait: float  # drives how they speak; the groups' ranges overlap
    family: str = ""

    def columns(self) -> dict[str, object]:
        return {
            "participant": self.id,
            "site": self.site,
            "group": self.group,
            "gender": self.gender,
            "age": self.age,
            "family": self.family,
            "schooling": self.schooling,
        }


def cast(rng: random.Random, each_site: int = 24) -> list[Person]:
    people = []
    for site in SITES:
        for number in range(each_site):
            patient = number % 2
            people.append(
                Person(
                    id=f"SYN-{site[:2].upper()}{number + 101}",
                    site=site,
                    group=PATIENT if patient else CONTROL,
                    gender="female" if number % 4 < 2 else "male",
                    age=round(min(max(rng.gauss(38, 11), 18), 70)),
                    schooling=round(rng.gauss(13 - patient, 2.5)),
                    trait=rng.gauss(1.1 if patient else -1.1, 1),
                )
            )
    return people


def with_relatives(people: list[Person], rng: random.Random) -> list[Person]:
    """Half the patients gain a family and a well sibling, who speaks a little like them."""
    everyone, siblings = list(people), []
    patients = [place for place, person in enumerate(people) if person.group == PATIENT]
    for number, place in enumerate(sorted(rng.sample(patients, len(patients) // 2))):
        everyone[place] = patient = replace(people[place], family=f"SYN-F{number + 1:02}")
        siblings.append(
            replace(
                patient,
                id=f"{patient.id}R",
                group=RELATIVE,
                gender=rng.choice(("female", "male")),
                age=max(patient.age + rng.randint(-6, 6), 18),
                schooling=round(rng.gauss(13, 2.5)),
                trait=rng.gauss(0.4 * patient.trait - 0.7, 0.9),
            )
        )
    return everyone + siblings
