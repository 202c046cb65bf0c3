"""What a speaker's label says about who they are."""

import re
from functools import lru_cache

from studies.formats.values import fold

# A word of an earlier line wins: with a target child and another child, the target is the participant.
PARTICIPANTS = [
    set(words.split(", "))
    for words in (
        "target child, target adult",
        "participant, par, subject, patient, pat, pt, interviewee, respondent, client, informant, participante, "
        "paciente, entrevistado, entrevistada, sujeto, sujeito, informante",
        "chi",
        "child, student, nino, nina, crianca",
        "p, spk, answer, respuesta, resposta",
    )
]
_INTERVIEWER_WORDS = (
    "interviewer, investigator, examiner, experimenter, researcher, clinician, therapist, doctor, dr, tester, "
    "moderator, facilitator, observer, teacher, assessor, psychologist, psychiatrist, nurse, ellie, inv, int, ivr, "
    "exa, exp, i, e, q, question, pregunta, pergunta, entrevistador, entrevistadora, investigador, investigadora, "
    "examinador, examinadora, evaluador, evaluadora, pesquisador, pesquisadora, avaliador, avaliadora, terapeuta, "
    "medico, medica"
)
_INTERVIEWERS = set(_INTERVIEWER_WORDS.split(", "))
_COMPANION_WORDS = (
    "mother, father, parent, mot, fat, caregiver, carer, wife, husband, spouse, interpreter, cuidador, cuidadora, "
    "acompanante, acompanhante"
)
_COMPANIONS = set(_COMPANION_WORDS.split(", "))
_ANONYMOUS = {"speaker", "spk", "spkr", "hablante", "falante", "orador", "locutor", "sprecher", "channel", "voice"}
_ANONYMOUS |= {"person", "guest", "unknown", "unknown speaker", "adult", "listener", "a", "s"}
_ALSO_IN_PROSE = {"subject", "question", "answer", "pregunta", "respuesta", "pergunta", "resposta", "q", "a", "unknown"}
_ALSO_IN_PROSE |= {"teacher", "student", "doctor", "nurse", "child", "person", "voice", "guest", "channel", "adult"}


@lru_cache(maxsize=1024)
def word_of(label: str) -> str:
    """ "Interviewer 2" is an interviewer, and "Dr Okafor" a doctor."""
    bare = re.sub(r"\([^()]*\)|[\d.#-]", " ", fold(label[:200])).split()
    if len(bare) == 2 and bare[0] in _ANONYMOUS and len(bare[1]) == 1:  # Speaker B
        return bare[0]
    return "dr" if bare[:1] in (["dr"], ["dra"]) else " ".join(bare)


def is_participant(label: str) -> bool:
    return any(word_of(label) in words for words in PARTICIPANTS)


def is_interviewer(label: str) -> bool:
    return word_of(label) in _INTERVIEWERS


def is_someone_else(label: str) -> bool:
    return is_interviewer(label) or word_of(label) in _COMPANIONS


def is_role(label: str) -> bool:
    return is_participant(label) or is_someone_else(label) or word_of(label) in _ANONYMOUS


def is_plainly_a_role(label: str) -> bool:
    """A letter or an essay may have "Subject:" or "Question:", and a story "Mother:"."""
    word = word_of(label)
    return is_role(label) and len(label) > 1 and word not in _ALSO_IN_PROSE and word not in _COMPANIONS


def is_numbered(label: str) -> bool:
    """Like "Speaker 2", "0" or "B", which may be anyone in the next file."""
    word = word_of(label)
    return word in _ANONYMOUS or word in ("b", "c") or (not word and len(label) < 3)


def is_impersonal(label: str) -> bool:
    """A role or a short code, which names nobody."""
    if is_role(label):
        return word_of(label) != "dr" and "(" not in label
    return len(label) <= 3 and (len(label) == 1 or not label.istitle() or not label.isalpha())
