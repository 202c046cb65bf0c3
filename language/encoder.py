"""A frozen pretrained encoder, run on this machine through onnxruntime."""

import hashlib
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from language import runtime
from language.catalogue import NAMES, LanguageError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

DEFAULT = "Xenova/all-MiniLM-L6-v2"
WINDOW = 128  # pieces, the length that most sentence encoders are trained on
COMMON_WORDS = 400
LEAST_KNOWN = 0.5
# In these scripts a character is a syllable or a word, so a piece for each will do, and more must be known.
SYLLABIC, LEAST_KNOWN_SYLLABIC = ("zh", "ja", "ko"), 0.8
_TOKENIZER, _NETWORKS = "tokenizer.json", ("onnx/model.onnx", "model.onnx")


def suits(model: str, code: str) -> bool:
    """Whether the model was made for this language, judged by how many of its commonest words the vocabulary holds."""
    return known_share(model, code) >= (LEAST_KNOWN_SYLLABIC if code in SYLLABIC else LEAST_KNOWN)


@cache
def known_share(model: str, code: str) -> float:
    import wordfreq

    tokenizer = _tokenizer(model)
    common = wordfreq.top_n_list("sh" if code == "hr" else code, COMMON_WORDS, "small")  # filed under Serbo-Croatian
    words = [word for word in common if word.isalpha()]
    known = 0
    for word in words:
        pieces = tokenizer.encode(f" {word}", add_special_tokens=False).ids
        most = len(word) + 1 if code in SYLLABIC else 1
        known += len(pieces) <= most and "".join(tokenizer.decode(pieces).split()) == word
    return known / len(words)


def version(model: str, code: str) -> str:
    """Names the model's files. It refuses a language that the model does not suit."""
    if not suits(model, code):
        raise LanguageError(
            f"The encoder {model} does not suit {NAMES[code]}: it knows {known_share(model, code):.0%} of that "
            "language's commonest words. Choose a multilingual model, or one made for the language."
        )
    return _digest(model)


def embed(text: str, model: str) -> NDArray[np.float32] | None:
    """The mean over all the text's pieces, at unit length. A long text is read in windows of equal length."""
    pieces = _tokenizer(model).encode(text, add_special_tokens=False).ids
    if not pieces:
        return None
    session, (opening, closing) = _session(model), _frame(model)
    windows = np.array_split(np.array(pieces), -(-len(pieces) // (WINDOW - len(opening) - len(closing))))
    total = []
    for window in windows:
        ids = np.array([[*opening, *window, *closing]], dtype=np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})[0]
        total.append(states.reshape(-1, states.shape[-1]).mean(axis=0))
    mean: NDArray[np.float32] = np.mean(total, axis=0, dtype=np.float32)
    return (mean / max(float(np.linalg.norm(mean)), 1e-12)).astype(np.float32)


def _locate(model: str, *names: str) -> Path:
    """The first of these files that the model has. A downloaded copy is kept, so a study's model never changes."""
    from huggingface_hub import hf_hub_download

    folder = Path(model).expanduser()
    if folder.is_absolute() and (present := [folder / name for name in names if (folder / name).is_file()]):
        return present[0]
    if not folder.is_absolute():
        for offline, name in product((True, False), names):
            try:
                return Path(hf_hub_download(model, name, local_files_only=offline))
            except Exception:  # the hub's and its HTTP client's errors share no narrower base
                continue
    raise LanguageError(
        f'The encoder "{model}" has no {names[0]}, or cannot be downloaded. Give the hub name of a model with ONNX '
        f"weights, or the full path of a folder that holds {_TOKENIZER} and {_NETWORKS[-1]}."
    )


@cache
def _digest(model: str) -> str:
    digest = hashlib.sha256()
    for path in (_locate(model, _TOKENIZER), _locate(model, *_NETWORKS)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(maxsize=2)
def _tokenizer(model: str) -> "CompiledTokenizer":
    path = _locate(model, _TOKENIZER)
    try:
        return runtime.tokenizer(path)
    except Exception as error:
        raise LanguageError(f'The {_TOKENIZER} of the encoder "{model}" cannot be read.') from error


@cache
def _frame(model: str) -> tuple[list[int], list[int]]:
    """The special pieces that open and close a text."""
    bare, framed = (_tokenizer(model).encode("a", add_special_tokens=special).ids for special in (False, True))
    start = framed.index(bare[0])
    return framed[:start], framed[start + len(bare) :]


@lru_cache(maxsize=1)
def _session(model: str) -> "InferenceSession":
    path = _locate(model, *_NETWORKS)
    try:
        session = runtime.session(path)
    except Exception as error:
        raise LanguageError(f'The ONNX file of the encoder "{model}" cannot be read.') from error
    if {each.name for each in session.get_inputs()} - {"input_ids", "attention_mask", "token_type_ids"}:
        raise LanguageError(f'"{model}" is not a text encoder: it asks for more than the pieces of a text.')
    return session
