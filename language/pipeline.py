"""Load a language's pipeline and run it: tokens alone, a full parse, or named entities."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from language import fetch
from language.accelerate import accelerate
from language.annotation import Entity, Parse, Tokens
from language.catalogue import NAMES, LanguageError

# The parser's memory grows with a batch's tokens, so batches are cut by size, and so is a very long text.
_BATCH_CHARACTERS = 50_000


@cache
def load(code: str) -> Language:
    try:
        nlp = spacy.load(fetch.locate(code), exclude=["senter"])
    except ImportError as error:
        raise LanguageError(f"The {NAMES[code]} pipeline needs another Python package: {error}") from error
    accelerate(nlp)
    return nlp


def tokenise(texts: Iterable[str], code: str) -> Iterator[Tokens]:
    """Words, and sentences by punctuation and line breaks. No neural model runs."""
    tokenizer, sentencizer = load(code).tokenizer, Sentencizer()
    for text in texts:
        doc = sentencizer(tokenizer(text))
        orth, offset, opens, blank = doc.to_array(["ORTH", "IDX", "SENT_START", "IS_SPACE"]).reshape(-1, 4).T
        begins = opens == 1
        for position in np.flatnonzero(blank).tolist():
            begins[position] |= "\n" in doc[position].text
        kept = blank == 0
        yield Tokens(code, _strings(doc, orth[kept]), offset[kept].tolist(), _sentence_starts(begins, kept))


def parse(texts: Iterable[str], code: str) -> Iterator[Parse]:
    nlp = load(code)
    for docs in _run(nlp, texts, [name for name in nlp.pipe_names if name != "ner"]):
        doc = docs[0] if len(docs) == 1 else Doc.from_docs(docs, ensure_whitespace=False)
        yield _plain_parse(doc, code)


def entities(texts: Iterable[str], code: str) -> Iterator[list[Entity]]:
    """The recogniser has its own encoder, so it runs without the rest."""
    for docs in _run(load(code), texts, ["ner"]):
        named_entities, offset = [], 0
        for doc in docs:
            named_entities += [
                Entity(offset + span.start_char, offset + span.end_char, span.label_) for span in doc.ents
            ]
            offset += len(doc.text)
        yield named_entities


def vectors(words: Sequence[str], code: str) -> NDArray[np.float32]:
    """One row a word; zeros where the pipeline has no vector."""
    table: Any = load(code).vocab.vectors
    rows = np.asarray(table.find(keys=list(words)), dtype=np.intp)
    word_vectors: NDArray[np.float32] = np.where(rows[:, None] >= 0, table.data[rows], np.float32(0))
    return word_vectors


def _run(nlp: Language, texts: Iterable[str], components: list[str]) -> Iterator[list[Doc]]:
    """For each text, the documents of its pieces."""
    disabled = [name for name in nlp.pipe_names if name not in components]
    for batch in _batches(texts):
        pieces = [piece for text in batch for piece in text]
        docs = nlp.pipe(pieces, disable=disabled, batch_size=len(pieces) if len(batch) > 1 else 1)
        for text in batch:
            yield list(islice(docs, len(text)))


def _batches(texts: Iterable[str]) -> Iterator[list[list[str]]]:
    batch: list[list[str]] = []
    size = 0
    for text in texts:
        if batch and size + len(text) > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(_pieces(text))
        size += len(text)
    if batch:
        yield batch


def _pieces(text: str) -> list[str]:
    """Cut a long text at a line, else a sentence, else a word."""
    pieces, start = [], 0
    while len(text) - start > _BATCH_CHARACTERS:
        limit = start + _BATCH_CHARACTERS
        cuts = (text.rfind(mark, limit - _BATCH_CHARACTERS // 2, limit) + len(mark) for mark in ("\n", ". ", " "))
        end = next((cut for cut in cuts if cut > start + 1), limit)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _plain_parse(doc: Doc, code: str) -> Parse:
    names: list[Any] = ["ORTH", "IDX", "SENT_START", "IS_SPACE", "LEMMA", "POS", "MORPH", "DEP", "HEAD"]
    orth, offset, opens, blank, lemma, upos, morph, relation, head = doc.to_array(names).reshape(-1, len(names)).T
    kept = blank == 0
    numbers = np.cumsum(kept) - 1
    heads = np.arange(len(doc)) + head.astype(np.int64)
    heads = np.where(kept[heads], numbers[heads], numbers)  # a word that hangs on white space becomes a root
    return Parse(
        language=code,
        words=_strings(doc, orth[kept]),
        starts=offset[kept].tolist(),
        sentence_starts=_sentence_starts(opens == 1, kept),
        lemmas=_strings(doc, lemma[kept]),
        classes=_strings(doc, upos[kept]),
        morphology=["" if features == "_" else features for features in _strings(doc, morph[kept])],
        relations=_strings(doc, relation[kept]),
        heads=heads[kept].tolist(),
    )


def _strings(doc: Doc, keys: NDArray[np.uint64]) -> list[str]:
    strings = doc.vocab.strings
    return [strings[key] for key in keys.tolist()]


def _sentence_starts(begins: NDArray[np.bool_], kept: NDArray[np.bool_]) -> list[int]:
    starts: list[int] = np.flatnonzero(np.diff(np.cumsum(begins)[kept], prepend=-1)).tolist()
    return starts
