"""How well each text measure of a machine transcript agrees with that of the corrected one."""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.harness import markdown
from features.extractor import Material, Source, Use
from features.registry import MEASURE_SETS
from language import pipeline
from language.recognition.words import bare

Lines = Sequence[tuple[str, str]]  # speaker, text
SETS = ("language-sample", "discourse", "discourse-uniform", "pos", "lexicon", "surprisal")
WORDS = 150  # of a passage, about a picture description's


def passages(written: Lines, heard: Lines) -> Iterator[tuple[str, str]]:
    """The same stretch of one speaker in both transcripts. Four interviews would be too few to correlate."""
    for speaker in ("P", "D"):
        lines = [text.split() for name, text in written if name == speaker and text]
        machine = [(word, n) for n, (name, text) in enumerate(heard) if name == speaker for word in text.split()]
        blocks = Levenshtein.opcodes([bare(word) for line in lines for word in line], [bare(w) for w, _ in machine])
        places = {
            source: block.dest_start + (source - block.src_start if block.tag != "delete" else 0)
            for block in blocks
            for source in range(block.src_start, block.src_end)
        }
        passage, first, count = [], 0, 0
        for line in lines:
            passage.append(" ".join(line))
            count += len(line)
            if count - first >= WORDS:
                words = machine[places[first] : places.get(count)]
                numbers = dict.fromkeys(number for _, number in words)
                yield "\n".join(passage), "\n".join(" ".join(w for w, n in words if n == each) for each in numbers)
                passage, first = [], count


def rows_of(texts: Sequence[str], key: str) -> list[dict[str, object]]:
    measures, rows = MEASURE_SETS[key], []
    for text, tokens, parse in zip(texts, pipeline.tokenise(texts, "en"), pipeline.parse(texts, "en"), strict=True):
        material = Material("en", text)
        material.tokens, material.parse = tokens, parse
        row = measures.row(*(each.compute(material) for each in measures.extractors if each.source != Source.RECORDING))
        if measures.counts:
            total = row.pop(measures.total, None) or len(text.split())
            row = {name: count / total for name, count in row.items()}
        rows.append(row)
    return rows


def agreement(pairs: Sequence[tuple[Lines, Lines]]) -> str:
    """Lin's concordance, which a shift lowers as well as noise does. Nothing is withheld here for being unchecked."""
    sides = list(zip(*(pair for written, heard in pairs for pair in passages(written, heard)), strict=True))
    table = []
    for key in SETS:
        measures = MEASURE_SETS[key]
        corrected, machine = (rows_of(texts, key) for texts in sides)
        hidden = {each.name for each in measures.definitions if each.use != Use.MEASURE}
        for name in dict.fromkeys(name for row in corrected for name in row if name not in hidden):
            absent = 0 if measures.counts else ""
            both = [
                (one.get(name, absent), other.get(name, absent)) for one, other in zip(corrected, machine, strict=True)
            ]
            values = np.array([pair for pair in both if not any(isinstance(value, str) for value in pair)], float)
            if len(values) < 10 or np.count_nonzero(values[:, 0]) < 5 or not values[:, 0].std():
                table.append([key, measures.label(name), "", ""])
                continue
            shift = values[:, 1].mean() - values[:, 0].mean()
            concordance = 2 * np.cov(values.T, bias=True)[0, 1] / (values.var(axis=0).sum() + shift**2)
            table.append([key, measures.label(name), f"{concordance:.2f}", f"{shift / values[:, 0].std():+.2f}"])
    return f"{len(sides[0])} passages\n" + markdown(["Set", "Measure", "Concordance", "Shift (SD)"], table)
