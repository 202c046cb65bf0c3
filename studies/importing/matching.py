"""Say which of one person's arriving samples are samples that the study already has.

The surest signs are tried first: the same words or sound, then nearly the same words, then the same place, which is a
sample's visit, story, date and order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import pairwise

from studies.corrections.dossiers import StoredSample
from studies.corrections.facts import Values
from studies.corrections.typos import is_typo
from studies.importing.surveying.arrivals import Arrival

PLACE = ("visit", "story", "date", "order")
FEWEST_WORDS = 8  # a shorter text, such as "thanks", may well be said twice
LEAST_SHARED = 0.6  # of the pairs of words in two versions of one text
_COMMON = 50  # a pair of words that stands in more of someone's texts tells none of them apart

Either = Arrival | StoredSample


def identity(sample: Either) -> Hashable:
    """Equal for repeats."""
    get = sample.values.get
    return get("visit"), get("story"), get("date"), get("order"), sample.text, get("recording")


class Matching:
    def __init__(self, stored: list[StoredSample], arrivals: list[Arrival], first_visit: str) -> None:
        """`arrivals` hold no repeats. `first_visit` is the label that they may now give to an unnamed visit."""
        self.pairs: list[tuple[Arrival, StoredSample]] = []
        self.new, self.unnamed = arrivals, stored  # what is left over on each side
        self._first_visit = first_visit
        self._pair_by(identity)
        if not (self.new and self.unnamed):
            return
        self._sent_again = {sample.text for sample in stored} <= {arrival.text for arrival in arrivals}
        self._pair_by(lambda each: each.text and (_place(each.values), each.text))
        self._pair_by(lambda each: each.values.get("recording") and (_place(each.values), each.values["recording"]))
        self._pair_by(lambda each: each.text, lambda one, other: not _differing(one.values, other.values))
        self._pair_by(lambda each: each.text, self._has_moved)
        self._pair_by(lambda each: each.values.get("recording"))
        self._pair_similar()
        self._pair_in_place(lambda each: _place(each.values))
        self._pair_in_place(self._undated_place, lambda one, other: not _differing(one.values, other.values))
        self._pair_in_place(
            lambda each: (each.values.get("story"),),
            lambda one, other: "visit" not in one.values and not _differing(one.values, other.values),
        )

    def _pair_by(
        self, key: Callable[[Either], Hashable], fits: Callable[[Arrival, StoredSample], bool] | None = None
    ) -> None:
        if not (self.new and self.unnamed):
            return
        waiting: dict[Hashable, list[StoredSample]] = defaultdict(list)
        for sample in reversed(self.unnamed):
            if mark := key(sample):
                waiting[mark].append(sample)
        pairs = []
        for arrival in self.new:
            candidates = waiting.get(key(arrival), [])
            for place in range(len(candidates) - 1, max(len(candidates) - _COMMON, 0) - 1, -1):
                if not fits or fits(arrival, candidates[place]):
                    pairs.append((arrival, candidates.pop(place)))
                    break
        self._take(pairs)

    def _has_moved(self, arrival: Arrival, sample: StoredSample) -> bool:
        """Whether the same words in another place are a correction of the place, and were not said again."""
        differing = _differing(arrival.values, sample.values)
        sounds = {each.values.get("recording") for each in (arrival, sample)} - {None}
        if len(sounds) > 1:
            return False
        if len(arrival.text.split()) >= FEWEST_WORDS:
            return True
        if "date" in differing and abs(arrival.values["date"] - sample.values["date"]) < 60:
            differing.remove("date")  # a spreadsheet has dropped the seconds
        return len(differing) < 2 and (self._sent_again or not differing & {"date", "order"})

    def _pair_similar(self) -> None:
        """Each stored text is indexed only if a text arrives that could stand in its place."""
        by_date: dict[float | None, list[StoredSample]] = defaultdict(list)
        for sample in self.unnamed:
            by_date[sample.values.get("date")].append(sample)
        indexes: dict[Hashable, _Index] = {}
        scored = []
        for arrival in self.new:
            date = arrival.values.get("date")
            pools = {"all": self.unnamed} if date is None else {day: by_date.get(day, []) for day in (date, None)}
            for name, pool in pools.items():
                if not pool:
                    continue
                if name not in indexes:
                    indexes[name] = _Index(pool)
                for share, sample in indexes[name].like(arrival.text):
                    differing = _differing(arrival.values, sample.values)
                    if all(n in ("visit", "story") and is_typo(arrival.values[n], sample.values[n]) for n in differing):
                        scored.append((-share, arrival.number, sample.pk, arrival, sample))
        pairs, used = [], set[tuple[str, int]]()
        for _, number, pk, arrival, sample in sorted(scored, key=lambda each: each[:3]):
            if used.isdisjoint({("arrival", number), ("sample", pk)}):
                used |= {("arrival", number), ("sample", pk)}
                pairs.append((arrival, sample))
        self._take(pairs)

    def _pair_in_place(
        self, place: Callable[[Either], Hashable], fits: Callable[[Arrival, StoredSample], bool] | None = None
    ) -> None:
        """Where one sample is left on each side, or as many on each side of a place that was sent again."""
        if not (self.new and self.unnamed):
            return
        sides: dict[Hashable, tuple[list[Arrival], list[StoredSample]]] = defaultdict(lambda: ([], []))
        for arrival in self.new:
            sides[place(arrival)][0].append(arrival)
        for sample in self.unnamed:
            sides[place(sample)][1].append(sample)
        repeated = Counter(place(sample) for _, sample in self.pairs)
        pairs = []
        for mark, (arrivals, samples) in sides.items():
            if len(arrivals) == len(samples) and len(samples) <= max(1, repeated[mark]):
                pairs += [pair for pair in zip(arrivals, samples, strict=True) if not fits or fits(*pair)]
        self._take(pairs)

    def _undated_place(self, sample: Either) -> Hashable:
        return sample.values.get("visit") or self._first_visit, sample.values.get("story")

    def _take(self, pairs: list[tuple[Arrival, StoredSample]]) -> None:
        if pairs:
            self.pairs += pairs
            numbers, pks = {arrival.number for arrival, _ in pairs}, {sample.pk for _, sample in pairs}
            self.new = [arrival for arrival in self.new if arrival.number not in numbers]
            self.unnamed = [sample for sample in self.unnamed if sample.pk not in pks]


class _Index:
    """Finds the texts that share most of their pairs of words with another."""

    def __init__(self, samples: list[StoredSample]) -> None:
        self._samples, self._sizes = samples, []
        self._holders: dict[tuple[str, str], list[int]] = defaultdict(list)
        for place, sample in enumerate(samples):
            self._sizes.append(len(pairs := _word_pairs(sample.text)))
            for pair in pairs:
                self._holders[pair].append(place)

    def like(self, text: str) -> list[tuple[float, StoredSample]]:
        pairs, shared = _word_pairs(text), Counter[int]()
        for pair in pairs:
            if len(holders := self._holders.get(pair, [])) <= _COMMON:
                shared.update(holders)
        shares = ((count / max(len(pairs), self._sizes[place]), place) for place, count in shared.most_common(3))
        return [(share, self._samples[place]) for share, place in shares if share >= LEAST_SHARED]


def _word_pairs(text: str) -> set[tuple[str, str]]:
    words = [word.strip(".,;:!?") for word in text.casefold().split()]
    return set(pairwise(filter(None, words))) if len(words) >= FEWEST_WORDS else set()


def _place(values: Values) -> Hashable:
    return tuple(map(values.get, PLACE))


def _differing(one: Values, other: Values) -> set[str]:
    """What only one of them knows is no difference."""
    return {name for name in PLACE if name in one and name in other and one[name] != other[name]}
