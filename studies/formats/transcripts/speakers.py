"""Which of a transcript's speakers is the participant."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from studies.formats.records import Unreadable, quoted
from studies.formats.values import fold
from studies.formats.values.mapping import Mapping, Understanding

# A word of an earlier line wins: with a target child and another child, the target is the participant.
_PARTICIPANTS = [
    set(words.split(", "))
    for words in (
        "target child, target adult",
        "participant, par, subject, patient, pat, pt, interviewee, respondent, client, informant, participante, "
        "paciente, entrevistado, entrevistada, sujeto, sujeito, informante",
        "chi",
        "child, student, nino, nina, crianca",
        "p, spk",
    )
]
_OTHER_WORDS = (
    "interviewer, investigator, examiner, experimenter, researcher, clinician, therapist, doctor, dr, tester, "
    "moderator, observer, teacher, assessor, ellie, inv, int, exa, exp, i, e, q, mother, father, parent, mot, fat, "
    "caregiver, entrevistador, entrevistadora, investigador, investigadora, examinador, examinadora, evaluador, "
    "evaluadora, pesquisador, pesquisadora, avaliador, avaliadora, terapeuta, medico, medica"
)
_OTHERS = set(_OTHER_WORDS.split(", "))
_ANONYMOUS = {"", "speaker", "hablante", "falante", "unknown", "adult", "listener", "a", "s"}


@lru_cache(maxsize=1024)
def _word(label: str) -> str:
    """ "Interviewer 2" is an interviewer, and "Dr Okafor" a doctor."""
    bare = re.sub(r"\([^()]*\)|[\d.#-]", " ", fold(label[:200])).split()
    return "dr" if bare[:1] in (["dr"], ["dra"]) else " ".join(bare)


def _one_person(labels: list[str]) -> bool:
    return len({fold(label).rstrip(".:") for label in labels}) == 1


def is_role(label: str) -> bool:
    word = _word(label)
    return bool(word) and (word in _OTHERS or word in _ANONYMOUS or any(word in words for words in _PARTICIPANTS))


def is_impersonal(label: str) -> bool:
    """A role or a short code, which names nobody."""
    return (is_role(label) and _word(label) != "dr" and "(" not in label) or (len(label) <= 3 and not label.istitle())


@dataclass(frozen=True)
class Cast:
    speaking: list[str]
    roles: dict[str, str]
    asides: set[str]

    @property
    def names(self) -> list[str]:
        return [label for label in self.speaking if not is_impersonal(label) and label not in self.roles]

    def shown(self, label: str, own: bool) -> str:
        return label if label and is_impersonal(label) and len(label) < 30 else "Participant" if own else "Other"

    def own(self, mapping: Mapping, participant: str, understood: Understanding) -> list[str]:
        own_lines = self._own(mapping, participant)
        for label in filter(None, self.speaking):
            counts = understood.speakers.setdefault(quoted(label)[1:-1] if len(label) > 200 else label, [0, 0])
            counts[0] += 1
            counts[1] += label in own_lines
        if not own_lines:
            heard = ", ".join(quoted(label) for label in self.speaking[:12] if label)
            doubt = f"it is not clear who of {heard} is the participant. Say who is, or who is not,"
            if set(self.speaking) <= self.asides:
                doubt = f"no tier seems to hold words ({heard}). Name one that does,"
            elif len(self.speaking) == 1:
                doubt = f"only {heard} speaks, who does not seem to be the participant. Say if they are,"
            raise Unreadable(
                f"{doubt} in the mapping (--speaker{(', --interviewer' if len(self.speaking) > 1 else '')}).",
                question=True,
            )
        return own_lines

    def _own(self, mapping: Mapping, participant: str) -> list[str]:
        if self.speaking == [""]:
            return [""]
        everyone = list(dict.fromkeys([*self.speaking, *self.roles]))

        def called(labels: list[str], names: set[str], reduce: Callable[[str], str]) -> list[str]:
            return [label for label in labels if {reduce(label), reduce(self.roles.get(label, label))} & names]

        chosen = called(everyone, set(map(fold, mapping.speakers)), fold)
        # Someone who asks for the mother must not get the child of a file that has no mother.
        if chosen or (mapping.speakers and self.roles and not mapping.interviewers):
            return chosen
        ruled_out = {*called(everyone, set(map(fold, mapping.interviewers)), fold), *self.asides, ""}
        left = [label for label in everyone if label not in ruled_out]
        for candidate in (
            called(left, {fold(participant)}, fold),
            *(called(left, words, _word) for words in _PARTICIPANTS),
        ):
            if candidate := [label for label in candidate if label in self.speaking] or candidate[:1]:
                return candidate if _one_person(candidate) else []
        others = called(left, _OTHERS, _word)
        left = [label for label in left if label in self.speaking and label not in others]
        return left if _one_person(left) else []
