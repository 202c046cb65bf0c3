"""Whatever the order of uploads, consent tables, withdrawals and erasures, the decision that stands is kept."""

import io
import random
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.audit import OPERATOR
from studies import consent, erasure
from studies.consent import consent_table
from studies.models import Sample
from tests import factories

SPELLINGS = {1: ["007", "7", "7.0", "0007"], 2: ["P-01", "p1", "P_001", "P 01"], 3: ["AB-C-12", "abc12", "ABC-012"]}
STORIES = {"Text 0.": "storm", "Text 1.": "picnic", "Text 2.": "journey", "Text 3.": "holiday"}


class Expected:
    """One person, by the manual's rules."""

    def __init__(self):
        self.exists = self.erased = self.attested = False
        self.decisions, self.texts = [], set()

    @property
    def standing(self):
        """The latest by date, then the last entered."""
        return max(reversed(self.decisions), key=lambda decision: decision[0], default=None)

    @property
    def has_ended(self):
        return bool(self.standing) and self.standing[1] != "given"

    @property
    def may_be_used(self):
        if not self.exists or not self.standing:
            return self.exists and self.attested
        _, action, expires = self.standing
        return action == "given" and (expires is None or expires >= timezone.localdate())


def upload(study, rng, number, person):
    text, ticked = rng.choice(list(STORIES)), rng.random() < 0.8
    row = f"participant,age,story,text\n{rng.choice(SPELLINGS[number])},{number},{STORIES[text]},{text}\n"
    factories.upload(study, row, consent=["analysis"] if ticked else [])
    if not person.erased and not person.has_ended:
        person.exists, person.attested = True, person.attested or ticked
        person.texts.add(text)


def send_table(study, rng, number, person):
    today, action = timezone.localdate(), rng.choice(["given", "given", "refused", "withdrawn"])
    day = today - timedelta(rng.choice([0, 5, 5, 9]))
    expires = today - timedelta(1) if action == "given" and day < today and rng.random() < 0.3 else None
    undated = action != "given" and rng.random() < 0.3
    row = f"{rng.choice(SPELLINGS[number])},{'' if undated else day},{action},{expires or ''}"
    file = io.BytesIO(f"participant,date,analysis,expires\n{row}\n".encode())
    report = consent_table.record(study, study.participants.all(), "consent.csv", file, "", OPERATOR)
    could_be_old = undated and not person.has_ended and any(earlier[1] == action for earlier in person.decisions)
    assert any(not problem.notice for problem in report.problems) == (could_be_old or not person.exists)
    is_repeat = undated and person.has_ended and person.standing[1] == action
    if person.exists and not could_be_old and not is_repeat:
        person.decisions.append((today if undated else day, action, expires))


def withdraw(study, rng, number, person):
    if person.exists:
        consent.withdraw(study.participants.get(age=number), OPERATOR)
        person.decisions.append((timezone.localdate(), "withdrawn", None))


def erase(study, rng, number, person):
    if person.exists:
        erasure.erase(study.participants.get(age=number), OPERATOR)
        person.exists, person.erased, person.texts = False, True, set()


@pytest.mark.parametrize("seed", range(8))
def test_nobody_is_used_against_the_decision_that_stands(study, seed):
    rng, people = random.Random(seed), {number: Expected() for number in SPELLINGS}
    for _ in range(40):
        number, step = rng.choice(list(people)), rng.choices([upload, send_table, withdraw, erase], [5, 8, 1, 0.7])[0]
        step(study, rng, number, people[number])
        used = sorted(consent.permitted(study).values_list("age", flat=True))
        assert used == [number for number, person in people.items() if person.may_be_used]
        stored = sorted(Sample.objects.values_list("participant__age", "original"))
        assert stored == sorted((number, text) for number, person in people.items() for text in person.texts)
