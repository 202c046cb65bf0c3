"""The example's invented participants."""

import random
from dataclasses import dataclass

SITES = ("North clinic", "Harbour hospital", "Hill university")
CONTROL, PATIENT = "Control", "Patient"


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
