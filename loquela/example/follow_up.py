"""A symptom score, a second visit, and a site that works in Spanish."""

import math
import random
from dataclasses import replace

from loquela.example import narratives
from loquela.example.people import CONTROL, PATIENT, Person

SCORE, BASELINE, LATER, SPANISH_SITE = "Symptom score", "Baseline", "12 months", "Hospital del Valle"
Rows = list[dict[str, object]]
STORY = "The lost dog"
SPANISH = """
    Un niño [pequeño] (vivía|estaba) con su perro [viejo y marrón] [en una casa junto al bosque].
    Una mañana [fría] {el niño/él} (se despertó|se levantó) y vio que la puerta [del jardín] estaba abierta.
    {El perro/Ese} se había (escapado|ido) [porque había oído un conejo en el campo].
    {El niño/Él} (buscó|miró) debajo de la cama [y detrás de las cortinas verdes].
    {El niño/Él} se puso las botas [pesadas] y (corrió|salió) [por el camino estrecho].
    {Un vecino/Alguien} dijo que {el perro/ese} había (cruzado|pasado) el puente [de madera].
    {El niño/Él} (llamó|gritó) [muy fuerte] [mientras empezaba a llover].
    {El niño/Él} estaba (cansado|asustado|triste) [porque el bosque se ponía oscuro].
    Entonces {el niño/él} oyó (un ladrido|algo) [detrás de un árbol caído].
    {El perro/Ese} estaba (atrapado|metido) entre los arbustos [espesos] [junto al río].
    {El niño/Él} (sacó|soltó) {al perro/eso} [con cuidado] [aunque tenía las manos frías].
    {Los dos amigos/Ellos} (volvieron|fueron) a casa [juntos] [antes de la noche].
"""


def at_baseline(rows: Rows) -> Rows:
    return [row | {"visit": BASELINE} for row in rows]


def rows(cast: list[Person], rng: random.Random) -> tuple[Rows, Rows]:
    """Samples, and the scores of baselines whose samples are elsewhere.

    Most patients improve a little within the year, and one person in six does not come back.
    """
    spanish = [
        Person(
            f"SYN-VA{n + 101}",
            SPANISH_SITE,
            (CONTROL, PATIENT)[n % 2],
            each.gender,
            each.age + 1,
            each.schooling,
            each.trait,
        )
        for n, each in enumerate(cast[:16])
    ]
    samples: Rows = []
    scores: Rows = []
    for person in [*cast, *spanish]:
        later = replace(person, trait=person.trait + rng.gauss(-0.5 * (person.group == PATIENT), 0.4))
        for visit, state in ((BASELINE, person), (LATER, later))[: 1 + (rng.random() > 1 / 6)]:
            row = person.columns() | {"visit": visit, SCORE: round(45 + 10 * state.trait + rng.gauss(0, 5))}
            vagueness = 1 / (1 + math.exp(-0.55 * state.trait))
            if person.site == SPANISH_SITE:
                told = [narratives.filled(line, vagueness, rng) for line in SPANISH.strip().splitlines()]
                row |= {"story": STORY, "language": "es", "text": " ".join(line[0].upper() + line[1:] for line in told)}
            elif visit == LATER:
                row |= {"story": STORY, "language": "en", "text": narratives.retelling(state, STORY, rng)}
            (samples if "text" in row else scores).append(row)
    return samples, scores
