"""Whisper itself: up to thirty seconds of sound become words with times."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import StorageView
from tokenizers import Tokenizer

from language.audio import RATE
from language.recognition import weights
from language.recognition.activity import FRAMES_A_SECOND, session
from language.recognition.sound import Samples, mel_power
from language.recognition.words import Word
from loquela.errors import UserError

SECONDS = 30
_HOP = 160  # samples
_FULL_WIDTH_STOPS = tuple("，、。？！")  # in scripts without spaces, a whole clause counts as a word
_OWN_CODES = {"nb": "no"}
MOST_TOKENS = 224
# Whisper tidies speech unless the text before it is untidy too.
PROMPTS = {
    "en": "Um, so I, I was there. Uh, yeah. And what, what happened then?",
    "es": "Eh, pues yo, yo estaba allí. Em, sí. ¿Y qué, qué pasó después?",
    "pt": "Ah, então eu, eu estava lá. Eh, sim. E o que, o que aconteceu depois?",
}


@dataclass(frozen=True)
class Encoded:
    states: Samples  # frames × width
    seconds: float


@dataclass(frozen=True)
class Reading:
    words: list[Word]
    no_speech: float  # Whisper's own probability that there was none


class Whisper:
    def __init__(self, model: str) -> None:
        folder = weights.whisper(model)
        device = "cuda" if ctranslate2.get_cuda_device_count() else "cpu"
        try:
            self._model = ctranslate2.models.Whisper(str(folder), device, compute_type="auto", intra_threads=1)
        except RuntimeError as error:
            raise weights.ModelUnavailable(f"The recogniser cannot be loaded: {error}") from error
        self._encoder = session(folder / weights.ENCODER) if device == "cpu" else None
        self._tokenizer = Tokenizer.from_file(str(folder / weights.TOKENIZER)).compile()
        added = json.loads((folder / weights.TOKENIZER).read_bytes())["added_tokens"]
        self._special = {token["content"].strip("<|>"): token["id"] for token in added}

    def encode(self, sound: Samples) -> Encoded:
        mel = _log_mel(sound, self._model.n_mels)[None]
        if self._encoder is None:
            states = self._model.encode(StorageView.from_array(mel), to_cpu=True).to(ctranslate2.DataType.float32)
            return Encoded(np.array(states)[0], len(sound) / RATE)
        return Encoded(self._encoder.run(None, {"mel": mel})[0][0], len(sound) / RATE)

    def languages(self, window: Encoded) -> dict[str, float]:
        """How likely each language is."""
        if not self._model.is_multilingual:
            return {"en": 1.0}
        ours = {own: code for code, own in _OWN_CODES.items()}
        likely = {token.strip("<|>"): share for token, share in self._model.detect_language(_batch([window]))[0]}
        return {ours.get(code, code): share for code, share in likely.items()}

    def read(self, windows: Sequence[Encoded], language: str, *, prompted: bool = True) -> list[Reading]:
        states, opening = _batch(windows), self._opening(language)
        prompt = []
        if prompted and language in PROMPTS:
            prompt = [self._special["startofprev"], *self._ids(f" {PROMPTS[language]}")]
        results = self._model.generate(
            states,
            [[*prompt, *opening, self._special["notimestamps"]]] * len(windows),
            beam_size=1,
            max_length=2 * MOST_TOKENS,  # CTranslate2 keeps half for the prompt
            return_no_speech_prob=True,
        )
        tokens = [[token for token in r.sequences_ids[0] if token < self._special["endoftext"]] for r in results]
        lengths = [max(int(window.seconds * RATE / _HOP), 16) for window in windows]
        alignments = self._model.align(states, opening, tokens, lengths, median_filter_width=3)
        return [
            Reading(self._words(ids, alignment), result.no_speech_prob)
            for ids, alignment, result in zip(tokens, alignments, results, strict=True)
        ]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _opening(self, language: str) -> list[int]:
        code = _OWN_CODES.get(language, language)
        if not self._model.is_multilingual and code == "en":
            return [self._special["startoftranscript"]]
        if not self._model.is_multilingual or len(code) > 3 or code not in self._special:
            raise UserError(f'The recogniser does not know the language "{language}".')
        return [self._special[name] for name in ("startoftranscript", code, "transcribe")]

    def _words(self, ids: list[int], alignment: Any) -> list[Word]:
        if not ids or not alignment.alignments:
            return []
        rows, columns = np.array(alignment.alignments).T
        starts = columns[np.searchsorted(rows, np.arange(len(ids) + 1)).clip(max=len(rows) - 1)] / FRAMES_A_SECOND
        words: list[Word] = []
        first, opening = 0, ""
        for last in range(1, len(ids) + 1):
            piece = self._tokenizer.decode(ids[first:last])
            if piece.endswith("\ufffd") and last - first < 4:  # a character's bytes can span tokens
                continue
            text, spoken = piece.strip().replace("\ufffd", ""), any(map(str.isalnum, piece))
            confidence = min(alignment.text_token_probs[first:last])
            apart = piece.startswith(" ") or bool(opening) or not words or words[-1].text.endswith(_FULL_WIDTH_STOPS)
            if spoken and apart:
                words.append(Word(opening + text, float(starts[first]), float(starts[last]), confidence))
                opening = ""
            elif spoken:
                words[-1].text += text
                words[-1].end, words[-1].confidence = float(starts[last]), min(words[-1].confidence, confidence)
            elif text and _opens(piece):
                opening += text
            elif words:  # punctuation takes up the pause, so the word ends before it
                words[-1].text += text
            first = last
        return words


@lru_cache(maxsize=1)
def load(model: str) -> Whisper:
    return Whisper(model)


def _opens(piece: str) -> bool:
    mark = piece.strip()[0]
    return mark in "¿¡" or unicodedata.category(mark) in ("Ps", "Pi") or (piece[0] == " " and mark in "\"'$£€")


def _batch(windows: Sequence[Encoded]) -> Any:
    return StorageView.from_array(np.stack([window.states for window in windows]))


def _log_mel(sound: Samples, bands: int) -> Samples:
    mel = np.log10(np.maximum(mel_power(np.pad(sound, (0, SECONDS * RATE - len(sound))), bands, _HOP).T, 1e-10))
    return np.ascontiguousarray((np.maximum(mel, mel.max() - 8) + 4) / 4)
