"""Which column holds which field."""

from collections.abc import Mapping, Sequence

from studies.formats.values import fold

# The field's own name comes first, and wins over its synonyms.
SYNONYMS = {
    "participant": (
        "participant",
        "participant id",
        "id",
        "subject",
        "subject id",
        "record id",
        "participante",
        "sujeto",
    ),
    "text": ("text", "transcript", "transcription", "texto", "transcripcion", "transcricao"),
    "audio": ("audio", "recording", "audio file"),
    "group": ("group", "diagnosis", "label", "grupo", "diagnostico"),
    "site": ("site", "centre", "center", "centro", "sede"),
    "gender": ("gender", "sex", "genero", "sexo"),
    "age": ("age", "edad", "idade"),
    "family": ("family", "family id", "familia"),
    "visit": ("visit", "visita", "timepoint"),
    "story": ("story", "task", "historia", "tarea", "tarefa"),
    "date": ("date", "fecha", "data"),
    "order": ("order", "orden", "ordem"),
    "split": ("split",),
    "language": ("language", "idioma"),
    "transcriber": ("transcriber", "transcriptor", "transcritor"),
}
# These name a person. They are never covariates: their values are looked for in the text, to be redacted.
IDENTIFYING = {
    *(
        "name",
        "full name",
        "first name",
        "last name",
        "surname",
        "nombre",
        "apellido",
        "apellidos",
        "nome",
        "sobrenome",
    ),
    *("email", "e-mail", "phone", "telephone", "telefono", "telefone", "address", "direccion", "endereco"),
}


def match(headers: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Each field's column number. `chosen` maps fields to headers, and overrides the synonyms."""
    folded = [fold(header) for header in headers]
    found = {field: folded.index(fold(header)) for field, header in chosen.items() if fold(header) in folded}
    for field, names in SYNONYMS.items():
        free = (folded.index(name) for name in names if name in folded and folded.index(name) not in found.values())
        if field not in chosen and (column := next(free, None)) is not None:
            found[field] = column
    return found
