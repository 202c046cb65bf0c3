"""A small pretrained language model, which reads a text from left to right on this machine.

It is downloaded and converted on first need, and kept beside the spaCy pipelines.
"""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from language import runtime
from language.catalogue import LanguageError
from language.fetch import pipelines_folder

NAME, REVISION = "HuggingFaceTB/SmolLM2-135M", "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
VERSION = "SmolLM2-135M-1"  # raise the last number when the conversion changes
LANGUAGES = ("en", "es", "pt")  # it learned mostly from English, and has been tried on these
OPENING = 0  # the piece that starts a document
WINDOW, MOST_WINDOWS = 192, 24  # a longer text is sampled evenly
# On one core of a recent processor. Other languages are cut into more pieces.
WORDS_A_SECOND = {"en": 400, "es": 250, "pt": 250}


@dataclass(frozen=True)
class Reading:
    """One row for each piece of a text: a word, a part of one, or a mark."""

    states: NDArray[np.float32]  # at three quarters of the model's depth
    surprisal: NDArray[np.float32]  # in bits


def enabled() -> bool:
    """An operator whose machines cannot afford it, or cannot fetch it, can keep it out of default runs."""
    return os.environ.get("LOQUELA_PRETRAINED", "1") != "0"


def folder() -> Path:
    return pipelines_folder() / VERSION


def read(text: str) -> Reading | None:
    """None for an empty text. Each window is read by itself, so no text's values depend on another's."""
    pieces = pieces_of(text)
    if not pieces:
        return None
    lower, upper = _session("lower"), _session("upper")
    states, log_probabilities = [], []
    for window in windows_of(pieces):
        opened = np.array([[OPENING, *window]], dtype=np.int64)
        positions = np.arange(opened.shape[1], dtype=np.int64)[None]
        own, turned = lower.run(None, {"pieces": opened, "positions": positions})
        given = {"turned": turned[:, :-1], "positions": positions[:, :-1], "following": opened[:, 1:, None]}
        states.append(own[0, 1:])
        log_probabilities.append(upper.run(None, given)[0].ravel())
    return Reading(np.vstack(states), np.concatenate(log_probabilities) / np.float32(-np.log(2)))


def pieces_of(text: str) -> list[int]:
    """Line breaks count as spaces, since they are the transcriber's."""
    return _tokenizer().encode(" ".join(text.split()), add_special_tokens=False).ids


def windows_of(pieces: list[int]) -> list[Any]:
    windows = np.array_split(np.array(pieces), -(-len(pieces) // WINDOW))
    return [windows[place] for place in np.linspace(0, len(windows) - 1, min(len(windows), MOST_WINDOWS), dtype=int)]


def locate() -> Path:
    if not folder().exists():
        folder().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder()}.lock"):
            if not folder().exists():
                _convert(*map(_download, ("config.json", "model.safetensors", "tokenizer.json")))
    return folder()


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(NAME, name, revision=REVISION))
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise LanguageError(
            f'The language model {NAME} could not be downloaded. Run "loquela fetch en" on a machine with internet '
            f"access and copy the model's folder to {folder()}, or go without it (--set pretrained=false)."
        ) from error


def _convert(config: Path, weights: Path, tokenizer: Path) -> None:
    import ml_dtypes  # noqa: F401  (it gives NumPy the bfloat16 in which the weights are stored)
    from safetensors.numpy import load_file

    from language import causal_graph

    stated = json.loads(config.read_bytes())
    shape = causal_graph.Architecture(**{each.name: stated[each.name] for each in fields(causal_graph.Architecture)})
    tensors = load_file(weights)
    with tempfile.TemporaryDirectory(dir=folder().parent) as scratch:
        converted = Path(scratch) / VERSION
        converted.mkdir()
        for name, build in (("lower", causal_graph.lower_layers), ("upper", causal_graph.upper_layers)):
            (converted / f"{name}.onnx").write_bytes(build(shape, tensors, WINDOW + 1).SerializeToString())
        shutil.copyfile(tokenizer, converted / "tokenizer.json")
        converted.rename(folder())


@cache
def _tokenizer() -> Any:
    return runtime.tokenizer(locate() / "tokenizer.json")


@cache
def _session(half: str) -> Any:
    return runtime.session(locate() / f"{half}.onnx")
