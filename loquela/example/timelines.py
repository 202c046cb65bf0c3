"""Generated forum posts. Both groups write of troubles, but patients come to write of them as their own."""

import math
import random
from datetime import datetime, timedelta

from loquela.example.people import Person

STORY = "Forum posts"


def _choices(listing: str) -> list[str]:
    return [choice.strip() for choice in listing.split("|")]


_OTHERS = _choices("A neighbour|The new colleague|Our coach|Her brother|A friend|The landlord|His aunt|Someone at work")
_PASTIMES = _choices("""baked rye bread|repaired a bicycle|planted tomatoes|watched the match|painted the kitchen
    |swam in the lake|joined a choir|finished a puzzle|cooked curry|visited the museum|played chess|walked the dog""")
_TROUBLES = _choices("""felt exhausted|barely slept|cancelled everything|felt lonely|stayed in bed|skipped dinner
    |kept worrying|could not concentrate|felt numb|lay awake|avoided everyone|forgot the tablets""")
_WHEN = _choices("today|yesterday|on Sunday|last week|again|this morning|after work|at the weekend|on Friday")
_REMARKS = _choices("""Any tips?|The buses are late.|What a week!|It rained all day.|Thanks for the replies :)
    |Prices keep rising.|Has anyone else tried that?|More soon.|That thread was helpful.""")
_START = datetime(2025, 1, 6)


def post(unease: float, rng: random.Random) -> str:
    """Short, so that no two people seem to have copied a passage."""
    own = rng.random() < 0.5 + 0.3 * unease
    troubled = rng.random() < (0.06 + 0.6 * unease if own else 0.3)
    deed = f"{'I' if own else rng.choice(_OTHERS)} {rng.choice(_TROUBLES if troubled else _PASTIMES)}"
    return f"{deed} {rng.choice(_WHEN)}. {rng.choice(_REMARKS)}"


def rows(people: list[Person], rng: random.Random, fewest: int = 12, most: int = 28) -> list[dict[str, object]]:
    made: list[dict[str, object]] = []
    for person in people:
        posts, onset, when = rng.randint(fewest, most), rng.uniform(0, 0.4), _START + timedelta(rng.randrange(60))
        for number in range(posts):
            when += timedelta(minutes=rng.randrange(600, 14_000))
            unease = 1 / (1 + math.exp(-2.5 * person.trait)) * (1 if number >= onset * posts else 0.25)
            made.append(person.columns() | {"story": STORY, "date": when.isoformat(), "text": post(unease, rng)})
    return made
