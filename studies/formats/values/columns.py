"""What each column of a table, or line of a header, holds."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from studies.formats.values import fold

# Earlier names win: with both "author" and "id", the id is the post's.
_SYNONYMS = {
    "participant": "participant, participant id, participant code, participant number, subject, subject id, subj, "
    "subj id, patient id, patient, participante, id participante, sujeto, sujeito, paciente, record id, study id, "
    "participant no, participant num, participant nr, subject number, subject no, subject code, patient number, "
    "patient no, patient code, ptid, id del participante, id do participante, id paciente, id sujeto, "
    "codigo del participante, codigo do participante, respondent id, case id, id number, "
    "person id, child id, speaker id, user id, author id, author, user, username, usuario, autor, pid, id, "
    "identificador, codigo, code",
    "text": "text, transcript, transcription, texto, transcripcion, transcricao, utterance, post, body, selftext, "
    "tweet, message, content, narrative, response, enunciado, relato, respuesta, resposta",
    "audio": "audio, recording, audio file, audio path, wav, grabacion, gravacao",
    "group": "group, diagnosis, dx, diagnostic group, study group, group name, clinical group, clinical diagnosis, "
    "grupo, diagnostico, label, class, condition, phq8 binary, phq binary",
    "site": "site, site name, study site, site id, redcap data access group, data access group, centre, center, "
    "centro, sede, sitio",
    "gender": "gender, sex, genero, sexo, gender m f, sex m f, sex at birth, biological sex, ptgender",
    "age": "age, age years, age in years, age yrs, age at baseline, age at testing, age at test, edad, idade, ca, "
    "age months, age in months, age mos, age mo, age mths, edad meses, edad en meses, idade meses, idade em meses, "
    "interview age, age weeks, age in weeks, age days, age in days",
    "birth": "birth date, date of birth, dob, birthday, birth, born, fecha de nacimiento, fecha nacimiento, "
    "nacimiento, data de nascimento, data nascimento, nascimento",
    "family": "family, family id, familia",
    "visit": "visit, visita, redcap event name, event name, timepoint, wave, session, sesion, sessao",
    "story": "story, task, historia, tarea, tarefa, cuento",
    "date": "date, fecha, visit date, date of visit, test date, interview date, recording date, doe, datetime, "
    "timestamp, created at, created utc, data",
    "order": "order, orden, ordem",
    "split": "split, partition",
    "language": "language, lang, idioma, lingua",
    "transcriber": "transcriber, transcribed by, transcriptor, transcritor",
    "interviewer": "interviewer, interviewer id, interviewer code, examiner, examiner id, assessor, experimenter, "
    "interviewed by, entrevistador, entrevistadora, examinador, examinadora, evaluador, avaliador, interviewer name, "
    "examiner name, interviewer initials",
    "speaker": "speaker, speaker label, speaker name, speaker role, spk, hablante, falante, locutor, interlocutor",
    "start": "start time, start, onset, inicio, begin time, begin, start ms, start s, start sec, start seconds, tmin, "
    "start time ms, start time s, start timecode",
    "end": "stop time, end time, end, stop, offset, fin, fim, end ms, end s, end sec, end seconds, tmax, end time ms, "
    "end time s, end timecode",
}
FILE_HEADERS = {"file", "filename", "filepath", "path", "transcriptfile", "textfile", "archivo", "arquivo", "fichero"}
FIELDS = tuple(_SYNONYMS)
IDENTIFIER, COVARIATE, IGNORE = "identifier", "covariate", "ignore"
ROLES = (*FIELDS, IDENTIFIER, COVARIATE, IGNORE)
# These name a person. They are never covariates: their values are looked for in the text, to be redacted.
_IDENTIFYING = re.compile(
    r"(?:(?:full|first|last|middle|given|family|maiden|nick|sur|patients?|participants?|subject|childs?|mothers?|"
    r"fathers?|caregiver|contact|screen|recipient)?(?:first|last)?name(?:first|last)?|nombres?(?:completo)?|apellidos?|"
    r"nome(?:completo)?|sobrenome|initials|(?:recipient)?e?mail(?:address)?|correo(?:electronico)?|(?:tele|cell|mobile)?phone"
    r"(?:number|no)?|telefon[oe]|celular|(?:home|street|ip)?address|direccion|domicilio|endereco|zip(?:code)?|"
    r"post(?:al)?code|mrn|medicalrecord(?:number)?|ssn|nhs(?:number|no)|dni|cpf|curp|"
    r"(?:location|gps|geo|home)?(?:latitude|longitude)|lat|lon|lng|gps|coordinates|latitud|longitud|"
    r"external(?:data)?reference|prolific(?:p?id)|(?:mturk)?workerid|(?:redcap)?surveyidentifier)\d*"
)
_SECOND = {"participant": IDENTIFIER, "interviewer": IDENTIFIER, "speaker": IDENTIFIER, "birth": IGNORE, "text": IGNORE}
_AGE_UNIT = re.compile(r"months?|meses|mths|(?<![a-z])m(?:os?)?\b|(?<=age)mos?\b|weeks|days")
_AGE_UNITS = {"m": "months", "w": "weeks", "d": "days"}
_REMARKS = re.compile(r"(?:comments?|notes?|remarks?|comentarios?|notas?|observaciones|observacoes|filename)\d*")


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """ "Participant ID", "participantId" and "participant-id (site's)" are one header."""
    return re.sub(r"\([^()]*\)|[\W_]", "", fold(header[:300]))


_NAMES = {key(name): (field, rank) for field, names in _SYNONYMS.items() for rank, name in enumerate(names.split(", "))}


def role_of(header: str) -> str:
    name = key(header)
    if name in _NAMES:
        return _NAMES[name][0]
    return IDENTIFIER if _IDENTIFYING.fullmatch(name) else IGNORE if not name or _REMARKS.fullmatch(name) else COVARIATE


def age_unit(header: str) -> str:
    """The unit that an age's header gives, if it is not years. The NIMH Data Archive's interview_age is in months."""
    if key(header) == "interviewage":
        return "months"
    unit = _AGE_UNIT.search(fold(header))
    return "" if not unit or re.search(r"year|\by\b|yrs|anos", fold(header)) else _AGE_UNITS[unit[0][0]]


def roles(headers: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """Each column's role. `chosen` gives some headers theirs, and a field goes to one column only."""
    said = {fold(header): role for header, role in chosen.items()}
    suggested = [said.get(fold(header)) or role_of(header) for header in headers]
    if "speaker" in suggested and "text" not in suggested and "value" in (keys := [key(header) for header in headers]):
        suggested[keys.index("value")] = "text"  # DAIC-WOZ
    if "speaker" in suggested and "participant" not in suggested and "text" not in suggested:  # a list of speakers
        suggested[suggested.index("speaker")] = "participant"
    taken = set()
    for column in sorted(range(len(headers)), key=lambda c: (fold(headers[c]) not in said, _rank(headers[c]))):
        role = suggested[column]
        lacks_speaker = role in ("start", "end") and "speaker" not in suggested and "participant" in suggested
        if role in FIELDS and (role in taken or lacks_speaker):
            # A second id or birth date identifies as well as the first, and a second text is not redacted.
            suggested[column] = _SECOND.get(role, COVARIATE)
            if role == "participant" and key(headers[column]) in ("id", "code", "codigo"):
                suggested[column] = IGNORE  # the row's own number
        taken.add(role)
    return suggested


def _rank(header: str) -> int:
    field, rank = _NAMES.get(key(header), ("", 0))
    return rank + 100 if field == "age" and age_unit(header) else rank
