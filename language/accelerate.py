"""Faster inference for spaCy's CPU pipelines, with the same weights and the same results."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

Floats = NDArray[np.float32]

# Rows per pass through the encoder, so that a layer's output is still in cache when the next reads it.
_BLOCK = 512
_MOST_REMEMBERED = 500_000


def accelerate(nlp: Language) -> None:
    ops = NumpyOps(use_blis=False)  # NumPy's BLAS multiplies matrices faster than the bundled BLIS
    for _, component in nlp.pipeline:
        model = getattr(component, "model", None)
        if not isinstance(model, Model):
            continue
        for node in list(model.walk()):
            node.ops = ops
            if _is_window_encoder(node):
                node._func = _WindowEncoder(node)  # thinc has no public way to replace a root's forward pass
    if nlp.has_pipe("attribute_ruler"):
        ruler: Any = nlp.get_pipe("attribute_ruler")
        ruler.match = _remembering_match(ruler)


def _is_window_encoder(node: Model[Any, Any]) -> bool:
    if set(node.ref_names) != {"embed", "encode"}:
        return False
    parts = [part for part in node.get_ref("encode").walk() if not part.layers]
    return {part.name for part in parts} == {"expand_window", "maxout", "layernorm", "dropout"} and all(
        part.attrs.get("window_size", 1) == 1 for part in parts
    )


class _WindowEncoder:
    """spaCy's tok2vec. It embeds each distinct word once, and runs the convolutions block by block."""

    def __init__(self, tok2vec: Model[Any, Any]) -> None:
        self.embed = tok2vec.get_ref("embed")
        nodes = list(tok2vec.get_ref("encode").walk(order="dfs_pre"))
        maxouts = [node for node in nodes if node.name == "maxout"]
        norms = [node for node in nodes if node.name == "layernorm"]
        self.width: int = maxouts[0].get_dim("nO")
        self.layers = [
            (
                np.ascontiguousarray(np.asarray(maxout.get_param("W")).swapaxes(0, 1)).reshape(-1, 3 * self.width),
                np.ascontiguousarray(maxout.get_param("b").T).reshape(-1, 1),
                np.asarray(norm.get_param("G"))[:, None],
                np.asarray(norm.get_param("b"))[:, None],
            )
            for maxout, norm in zip(maxouts, norms, strict=True)
        ]

    def __call__(self, model: Model[Any, Any], docs: list[Doc], is_train: bool) -> tuple[list[Floats], None]:
        reach = len(self.layers)
        lengths = np.array([len(doc) for doc in docs], dtype=np.intp)
        # As in thinc, `reach` empty rows stand around each text, so that no text sees its neighbour.
        shifts = reach * np.arange(1, len(docs) + 1)
        starts = np.cumsum(lengths) - lengths + shifts
        rows = np.zeros((lengths.sum() + reach * (len(docs) + 1), self.width), dtype=np.float32)
        if lengths.any():
            rows[np.arange(lengths.sum()) + np.repeat(shifts, lengths)] = self._embed(docs)
        encoded = np.empty_like(rows)
        for start in range(reach, len(rows) - reach, _BLOCK):
            block = self._convolve(np.ascontiguousarray(rows[start - reach : start + _BLOCK + reach].T))
            encoded[start : start + block.shape[1]] = block.T
        return [encoded[start : start + length] for start, length in zip(starts, lengths, strict=True)], None

    def _embed(self, docs: list[Doc]) -> Floats:
        tokens = np.concatenate([doc.to_array(["ORTH", "NORM", "SPACY"]) for doc in docs if len(doc)])
        _, first, inverse = np.unique(tokens.view("V24").ravel(), return_index=True, return_inverse=True)
        vocab, kinds = docs[0].vocab, tokens[first]
        words = [vocab.strings[orth] for orth in kinds[:, 0].tolist()]
        distinct: Any = Doc(vocab, words=words, spaces=kinds[:, 2].astype(bool).tolist())
        distinct.from_array(["NORM"], np.ascontiguousarray(kinds[:, 1]))
        embedded: Floats = self.embed.predict([distinct])[0][inverse]
        return embedded

    def _convolve(self, columns: Floats) -> Floats:
        """One column a token. Each layer uses up a column of context on either side."""
        for weights, bias, gain, shift in self.layers:
            pieces = weights @ np.concatenate((columns[:, :-2], columns[:, 1:-1], columns[:, 2:]))
            pieces += bias
            best = pieces.reshape(-1, self.width, pieces.shape[1]).max(axis=0)
            best -= best.mean(axis=0)
            best *= 1 / np.sqrt(np.einsum("ij,ij->j", best, best) / self.width + 1e-8)
            best *= gain
            best += shift
            best += columns[:, 1:-1]
            columns = best
        return columns


def _remembering_match(ruler: AttributeRuler) -> Callable[[Doc], list[tuple[int, int, int, int]]]:
    """Nearly all of the ruler's patterns test one token, so their outcome is kept for each kind of token."""
    vocab = ruler.vocab
    single, longer = Matcher(vocab), Matcher(vocab)
    attributes: list[Any] = ["LOWER", "TAG", "POS", "DEP", "IS_SPACE"]
    rule_numbers = {}
    rules: list[Any] = ruler.patterns
    for number, rule in enumerate(rules):
        rule_numbers[vocab.strings.add(str(number))] = number
        for tokens in rule["patterns"]:
            simple = len(tokens) == 1 and set(tokens[0]) <= set(attributes)
            (single if simple else longer).add(str(number), [tokens])
    known: dict[tuple[int, ...], list[int]] = {}

    def match(doc: Doc) -> list[tuple[int, int, int, int]]:
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        matches: list[Any] = longer(doc, allow_missing=True) if len(longer) else []
        for position, kind in enumerate(map(tuple, doc.to_array(attributes).tolist())):
            if kind not in known:
                known[kind] = [key for key, _, _ in single(doc[position : position + 1], allow_missing=True)]
            matches += [(key, position, position + 1) for key in known[kind]]
        return sorted((rule_numbers[key], key, start, end) for key, start, end in matches)

    return match
