"""Who said each word.

Three things are weighed: the timbre of each word, the voices that `activity` told apart within
each ten seconds, and that speakers take over at the ends of sentences.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from language.recognition.activity import FRAMES_A_SECOND, VOICES
from language.recognition.listening import Part
from language.recognition.timbre import Floats, Moments
from language.recognition.words import MOST_SPEAKERS, Conversation, Line, Word

Labels = NDArray[np.int64]
MOST_STRETCHES = 200  # the longest, from which the speakers are found
WEIGHT_OF_A_FRAME = 0.15  # neighbouring frames are far from independent
COST_OF_MERGING = 50  # log likelihood for each second of two voices that is given to one speaker
WITHIN_A_STRETCH = 7.6  # a change that costs at least this is not expected
MOST_EVIDENCE = 4.0  # log odds from one word
PAUSE = 0.4  # seconds
LONGEST_PAUSE = 2.0  # within a line
MOST_WORDS = 60  # in a line
DISTINCT = 0.6  # log likelihood a frame, that voices which sound different gain over a single one
PERHAPS_DISTINCT = 0.2  # the same, from which a person should listen
ENOUGH_TO_HEAR_A_SECOND_VOICE = 25  # seconds of words, without their quietest frames
LIKE_TAKING_TURNS = 10  # stretches in less time than that, which are too brief for like voices to be told apart


def conversation(parts: Sequence[Part], by_track: bool, speakers: int | None = None) -> Conversation:
    """Without `speakers`, their number is estimated."""
    words = [word for part in parts for word in part.words]
    labels, distinct = [part.track for part in parts for _ in part.words], True
    if not by_track and speakers != 1 and sum(len(part.owners) for part in parts) > 2 * FRAMES_A_SECOND:
        heard, distinct = _Heard(parts).labels(speakers)
        order = list(dict.fromkeys(heard))
        labels = [order.index(label) for label in heard]
    lines: list[Line] = []
    for word, label in zip(words, labels, strict=True):
        if lines and lines[-1].speaker == label and _goes_on(lines[-1].words, word):
            lines[-1].words.append(word)
        else:
            lines.append(Line(label, [word]))
    return Conversation(sorted(lines, key=lambda line: line.words[0].start), distinct)


def _goes_on(words: list[Word], following: Word) -> bool:
    last = words[-1]
    is_long = len(words) >= MOST_WORDS or (len(words) >= MOST_WORDS // 2 and last.text.endswith(","))
    return not (last.ends_sentence or is_long or following.start - last.end > LONGEST_PAUSE)


class _Heard:
    """A stretch is a run of words that surely have one speaker: one sentence, with no pause or change of voice."""

    def __init__(self, parts: Sequence[Part]) -> None:
        parts = [part for part in parts if part.words]
        self.words = [word for part in parts for word in part.words]
        voices, owners, words_before, voices_before = [], [], 0, 0
        for part in parts:
            voices.append(np.where(part.voices < 0, -1, part.voices + voices_before))
            owners.append(part.owners + words_before)
            words_before += len(part.words)
            voices_before += (part.voices.max() // VOICES + 1) * VOICES
        self.voices, self.owners = np.concatenate(voices), np.concatenate(owners)
        self.costs = np.array(self._costs_of_a_change())
        self.stretches = np.concatenate([[0], np.cumsum(self.costs < WITHIN_A_STRETCH)])
        frames = np.concatenate([part.timbre for part in parts], dtype=np.float32)
        frames -= frames.mean(axis=0)
        variances, axes = np.linalg.eigh(frames.T @ frames / len(frames))
        frames = frames @ (axes / np.sqrt(np.maximum(variances, 1e-6)))
        self.firsts = np.searchsorted(self.stretches[self.owners], np.arange(self.stretches[-1] + 2))
        self.frames = np.split(frames, self.firsts[1:-1])
        self.moments = Moments.of(self.frames)
        self.seconds = self.moments.counts.sum() / FRAMES_A_SECOND
        self.pairs, self.pair_weights = self._side_by_side()

    def labels(self, speakers: int | None) -> tuple[Labels, bool]:
        """Each word's speaker, and whether the voices are distinct."""
        of_stretch, fit = self._as_many_as_are_needed() if speakers is None else self._clustered(speakers)
        count = int(of_stretch.max()) + 1
        if count == 1:
            return of_stretch[self.stretches], speakers is None and self._is_one_voice(of_stretch, fit)
        for _ in range(2):
            evidence = self._evidence(of_stretch, count)
            labels = _best_path(evidence, self.costs)
            votes = np.zeros((len(of_stretch), count))
            np.add.at(votes, (self.stretches, labels), 1)
            of_stretch = votes.argmax(axis=1)
        self._flag(labels, evidence)
        return labels, bool(fit - self._clustered(1)[1] > DISTINCT)

    def _is_one_voice(self, of_stretch: Labels, fit: float) -> bool:
        """In a short recording `activity` has few chances to hear a second voice, so a slight difference counts."""
        if self._merged(of_stretch) >= max(1, 0.03 * self.seconds):
            return False
        if self.seconds >= ENOUGH_TO_HEAR_A_SECOND_VOICE:
            return True
        if len(self.frames) >= LIKE_TAKING_TURNS:
            return False
        halves, better = self._clustered(2)
        return not (self._each_recurs(halves, 2) and better - fit > PERHAPS_DISTINCT)

    def _each_recurs(self, of_stretch: Labels, count: int) -> bool:
        """A speaker with one stretch has none to be compared with."""
        return bool(np.bincount(of_stretch, self.moments.counts > 0, count).min() >= 2)

    def _side_by_side(self) -> tuple[Labels, Floats]:
        """The pairs of stretches that `activity` heard as different voices, and the seconds that support each."""
        sizes = np.bincount(self.owners, minlength=len(self.words)) / FRAMES_A_SECOND
        by_window: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
        for voice, stretch, size in zip(self.voices.tolist(), self.stretches.tolist(), sizes.tolist(), strict=True):
            if voice >= 0:
                by_window[voice // VOICES][voice, stretch] += size
        pairs, weights = [], []
        for heard in by_window.values():
            for (one, size), (other, other_size) in combinations(heard.items(), 2):
                if one[0] != other[0] and one[1] != other[1] and size and other_size:
                    pairs.append((one[1], other[1]))
                    weights.append(size * other_size / heard.total())
        return np.array(pairs, np.int64).reshape(-1, 2), np.array(weights)

    def _merged(self, of_stretch: Labels) -> float:
        """How many seconds of different voices these labels give to one speaker."""
        return float(self.pair_weights[of_stretch[self.pairs[:, 0]] == of_stretch[self.pairs[:, 1]]].sum())

    def _clustered(self, count: int) -> tuple[Labels, float]:
        """The best of several starts, and its log likelihood a frame."""
        chosen = np.sort(np.argsort(-self.moments.counts, kind="stable")[:MOST_STRETCHES])
        sample = self.moments[chosen]
        best, best_score, best_fit = np.zeros(len(self.frames), np.int64), -np.inf, 0.0
        for labels in _starts(sample, count):
            for _ in range(8):
                likelihoods = np.column_stack([sample.likelihood(labels == speaker) for speaker in range(count)])
                labels, before = likelihoods.argmax(axis=1), labels
                if np.array_equal(labels, before):
                    break
            members = np.full(len(self.frames), -1)
            members[chosen] = labels
            likelihoods = np.column_stack([self.moments.likelihood(members == speaker) for speaker in range(count)])
            fit, labels = likelihoods.max(axis=1).sum(), likelihoods.argmax(axis=1)
            if (score := fit - COST_OF_MERGING * self._merged(labels)) > best_score:
                best, best_score, best_fit = labels, score, fit
        return best, best_fit / self.moments.counts.sum()

    def _as_many_as_are_needed(self) -> tuple[Labels, float]:
        """Another speaker must explain the sound better, and keep apart voices that were heard side by side."""
        labels, fit = self._clustered(1)
        for count in range(2, MOST_SPEAKERS + 1):
            more, better = self._clustered(count)
            if not self._each_recurs(more, count):
                break
            parted = self._merged(labels) - self._merged(more)
            is_distinct = better - fit > DISTINCT and (count == 2 or self.seconds > 60)
            enough = max(1, 0.1 * self.pair_weights.sum(), 0.01 * self.seconds)
            is_heard = better - fit > 0.1 * count and parted > enough
            if not is_distinct and not is_heard:
                break
            labels, fit = more, better
        return labels, fit

    def _evidence(self, of_stretch: Labels, count: int) -> Floats:
        """Words × speakers, in log odds. No word is compared with a Gaussian that holds its own stretch."""
        odds = np.zeros((len(self.words), count))
        for speaker in range(count):
            of_frames = []
            for frames, mean, precision, determinant in zip(
                self.frames, *self.moments.others(of_stretch == speaker), strict=True
            ):
                of_frames.append(-(((frames - mean) @ precision * (frames - mean)).sum(axis=1) + determinant) / 2)
            odds[:, speaker] = np.bincount(self.owners, np.concatenate(of_frames), len(self.words))
        return np.maximum(WEIGHT_OF_A_FRAME * (odds - odds.max(axis=1, keepdims=True)), -MOST_EVIDENCE)

    def _costs_of_a_change(self) -> list[float]:
        """Between each word and the next, in log odds."""
        costs = []
        for (word, following), (voice, next_voice) in zip(pairwise(self.words), pairwise(self.voices), strict=True):
            if word.ends_sentence:
                cost = 0.5 if word.text.endswith("?") else 2.0
            else:
                cost = 5.0 if following.start - word.end > PAUSE else 9.0
            if min(voice, next_voice) >= 0 and voice // VOICES == next_voice // VOICES:
                cost *= 1.5 if voice == next_voice else 0.5
            costs.append(cost)
        return costs

    def _flag(self, labels: Labels, evidence: Floats) -> None:
        """The first word of each turn that sounds hardly more like its speaker than like another."""
        for turn in np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1):
            second, first = np.sort(evidence[turn].sum(axis=0))[-2:]
            if first - second < MOST_EVIDENCE:
                self.words[turn[0]].doubt = "speaker"


def _starts(moments: Moments, count: int) -> Iterator[Labels]:
    """The stretches' means, divided in several ways."""
    from sklearn.cluster import KMeans

    means = moments.sums / (moments.counts[:, None] + 25)
    if count == 1 or len(np.unique(means, axis=0)) < count:
        yield np.zeros(len(means), np.int64)
        return
    axes = np.linalg.svd(means * np.sqrt(moments.counts)[:, None], full_matrices=False)[2]
    for view in (axes, axes[:count], *axes[:4, None]):
        yield KMeans(count, n_init=2, random_state=0).fit_predict(means @ view.T, sample_weight=moments.counts + 1e-3)


def _best_path(evidence: Floats, costs: Floats) -> Labels:
    """By Viterbi's algorithm."""
    scores, stay = evidence[0].copy(), np.arange(evidence.shape[1])
    came_from = []
    for odds, cost in zip(evidence[1:], costs, strict=True):
        changed = scores.max() - cost
        came_from.append(np.where(scores >= changed, stay, scores.argmax()))
        scores = np.maximum(scores, changed) + odds
    path = [int(scores.argmax())]
    for origins in reversed(came_from):
        path.append(int(origins[path[-1]]))
    return np.array(path[::-1])
