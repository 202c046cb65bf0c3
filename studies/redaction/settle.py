"""Settle one person's redaction from the findings, their record, the study's lists and the reviewers' decisions.

Each of these overrules those after it: a decision, the person's record, the always-redact list, the never-redact
list, a finding. No language model runs here, so a decision takes effect at once.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from studies.redaction import vocabulary
from studies.redaction.phrases import Phrases, Words, key
from studies.redaction.spans import SPELLED, WORD, Cover, Span, fold, merged
from studies.redaction.surrogates import Surrogates

NAMED = ("name", "place")
COMMON, GRAMMATICAL = 4.7, 5.9  # Zipf frequencies
_WITHIN_NAME = re.compile(r"\.? ?|[-_]")
_SENTENCE_START = re.compile(r"(?:\A|[.!?\n])\W*\Z")


@dataclass(frozen=True)
class Decision:
    start: int
    end: int
    kind: str
    keep: bool = False  # leave these characters as they are


@dataclass(frozen=True)
class Passage:
    text: str
    language: str
    findings: Sequence[Span] = ()
    decisions: Sequence[Decision] = ()  # none overlaps another


@dataclass(frozen=True)
class Lists:
    always: Phrases[tuple[str, int]] = field(default_factory=Phrases)  # each with its kind and its entry's number
    never: Phrases[None] = field(default_factory=Phrases)


@dataclass(frozen=True)
class Redaction:
    spans: list[Span]
    doubts: list[Span]  # left in the text, for a reviewer to look at

    @property
    def risk(self) -> int:
        """Doubts may be identifiers that are still there; and where some were found, others are likelier."""
        return 5 * len(self.doubts) + len(self.spans)


def decided(earlier: Sequence[Decision], new: Iterable[Decision]) -> list[Decision]:
    """All in order, without overlaps. A new decision cuts into earlier ones, whose other parts stand."""
    added = merged(Span(each.start, each.end, each.kind, doubt=each.keep) for each in new)
    decisions = [Decision(span.start, span.end, span.kind, span.doubt) for span in added]
    for old in earlier:
        start = old.start
        for span in added:
            if span.start < old.end and span.end > start:
                decisions.append(replace(old, start=start, end=span.start))
                start = span.end
        decisions.append(replace(old, start=start))
    return sorted((each for each in decisions if each.start < each.end), key=lambda each: each.start)


def settle(passages: Sequence[Passage], lists: Lists, known: Iterable[str] = ()) -> list[Redaction]:
    """`passages` are all of one person's, in a fixed order; `known` are the identifiers in their record."""
    known = list(known)
    drafts = [_Draft(passage, lists) for passage in passages]
    languages = {passage.language for passage in passages}
    own = {language: Phrases(_known(known, language)) for language in languages}
    confirmed = Phrases(entry for draft in drafts for entry in draft.confirmed())
    real = [fold(p.text[span.start : span.end]) for p in passages for span in p.findings if span.kind in NAMED]
    real += [word for name in known for word in key(name)]
    complete = [draft.complete(own[draft.passage.language], confirmed) for draft in drafts]
    real += [fold(p.text[s.start : s.end]) for p, spans in zip(passages, complete, strict=True) for s in spans]
    # A guess at the seed can be tested against a surrogate, so the seed is something that readers see anyway.
    surrogates = Surrogates(str(len(passages[0].text.split())) if passages else "", real)
    for passage in passages:  # every finding takes its turn, so that rejecting one changes no other's surrogate
        for span in passage.findings:
            if not span.doubt:
                surrogates.of(passage.text[span.start : span.end], span, passage.language)
    return [_finished(passage, spans, surrogates) for passage, spans in zip(passages, complete, strict=True)]


class _Draft:
    """One passage's spans before names have spread."""

    def __init__(self, passage: Passage, lists: Lists) -> None:
        self.passage, self.text, self.words = passage, passage.text, Words(passage.text)
        self.roles = {(finding.start, finding.kind): finding.role for finding in passage.findings}
        self.decided = self._cover(Span(each.start, each.end, "") for each in passage.decisions)
        self.spared = self._cover(Span(start, end, "") for start, end, _ in lists.never.find(self.words))
        self.marked = [
            word
            for each in passage.decisions
            if not each.keep
            for word in self._by_word(Span(each.start, each.end, each.kind, reason="decided"))
        ]
        self.listed = [
            word
            for start, end, (kind, term) in lists.always.find(self.words)
            for word in self._by_word(Span(start, end, kind, reason="listed", term=term))
        ]
        # "Anna" on the never-redact list does not spare "Anna Kowalski".
        self.found = [
            name for name in _names(self.text, passage.findings) if not all(self._is_spared(word) for word in name)
        ]

    def _cover(self, spans: Iterable[Span]) -> Cover:
        return Cover(len(self.text), spans)

    def _is_spared(self, span: Span) -> bool:
        return all(self.spared.holds(*word.span()) for word in WORD.finditer(self.text, span.start, span.end))

    def _by_word(self, span: Span) -> list[Span]:
        if span.kind not in NAMED:
            return [span]
        language = self.passage.language
        words = list(WORD.finditer(self.text, span.start, span.end))
        return [
            replace(
                span,
                start=word.start(),
                end=word.end(),
                role=self.roles.get((word.start(), span.kind)) or _guessed_role(word[0], number, len(words), language),
                common=vocabulary.frequency(word[0].lower(), language) >= COMMON or len(word[0]) < 3,
            )
            for number, word in enumerate(words)
        ]

    def confirmed(self) -> Iterator[tuple[str, Span]]:
        """The names to look for in the person's other passages: whole, and word by word."""
        remaining_names = [
            [word for word in name if not self.decided.touches(word.start, word.end)] for name in self.found
        ]
        for name in [*_names(self.text, self.marked), *remaining_names]:
            if name and not name[0].doubt and (name[0].kind in NAMED or name[0].reason == "decided"):
                if len(name) > 1:
                    yield self.text[name[0].start : name[-1].end], Span(0, 0, name[0].kind, reason="spread")
                for word in name:
                    # A common word never spreads on the strength of one hit.
                    weak = (
                        word.common and word.reason != "decided" and (word.reason == "context" or word.kind == "place")
                    )
                    weak |= word.kind not in NAMED and word.end - word.start < 4  # nor does a small number
                    if not weak and word.role not in ("particle", "initial"):
                        yield from _forms(
                            self.text[word.start : word.end], replace(word, reason="spread"), self.passage.language
                        )

    def complete(self, known: Phrases[Span], confirmed: Phrases[Span]) -> list[Span]:
        spread = [span for span in self._matches(confirmed) if not self._is_spared(span)]
        name_words = [word for name in self.found for word in name]
        # Of two doubts about one word, the reviewer should hear that it is a name elsewhere.
        spans = [*self._matches(known), *self.listed, *(span for span in spread if span.doubt), *name_words, *spread]
        undecided = [part for span in spans for part in self._outside_decisions(span)]
        sure = merged([*self.marked, *(span for span in undecided if not span.doubt)])
        hidden = self._cover(sure)
        return [*sure, *merged(span for span in undecided if span.doubt and not hidden.touches(span.start, span.end))]

    def _outside_decisions(self, span: Span) -> list[Span]:
        if not self.decided.touches(span.start, span.end):
            return [span]
        words = (word.span() for word in WORD.finditer(self.text, span.start, span.end))
        return [replace(span, start=start, end=end) for start, end in words if not self.decided.touches(start, end)]

    def _matches(self, phrases: Phrases[Span]) -> Iterator[Span]:
        for start, end, like in phrases.find(self.words):
            span, spelling = replace(like, start=start, end=end), self.text[start:end]
            if like.role == SPELLED:
                yield span
            elif len(key(spelling)) > 1:
                yield from self._by_word(span)
            elif not like.common or (spelling[0].isupper() and not self._opens_sentence(start)):
                yield span
            elif spelling[0].isupper() or not self._is_grammar(spelling):
                yield replace(span, doubt=True)

    def _is_grammar(self, word: str) -> bool:
        """A word as frequent as "will" is taken for itself, but only in a text that gives names their capitals."""
        frequent = vocabulary.frequency(word.lower(), self.passage.language) >= GRAMMATICAL
        return frequent and not self.text.replace("I", "").islower()

    def _opens_sentence(self, start: int) -> bool:
        return bool(_SENTENCE_START.search(self.text[max(start - 8, 0) : start]))


def _known(identifiers: list[str], language: str) -> Iterator[tuple[str, Span]]:
    for identifier in identifiers:
        words = WORD.findall(identifier)
        if "@" in identifier or any(map(str.isdigit, identifier)):
            if len(identifier) >= (5 if identifier.replace(".", "").isdigit() else 3):  # else it is any number
                yield identifier, Span(0, 0, "email" if "@" in identifier else "id", reason="known")
            continue
        if len(words) > 1:
            yield identifier, Span(0, 0, "name", reason="known")
        for number, word in enumerate(words):
            role = _guessed_role(word, number, len(words), language)
            if len(word) > 1 and role != "particle":
                common = vocabulary.frequency(word.lower(), language) >= COMMON or len(word) < 3
                yield from _forms(word, Span(0, 0, "name", reason="known", role=role, common=common), language)


def _forms(word: str, span: Span, language: str) -> Iterator[tuple[str, Span]]:
    """One word of a name, both as it is said and as it is spelled out."""
    if span.role == SPELLED:
        word = "".join(letter for letter in WORD.findall(word) if len(letter) == 1)
        span = replace(span, role="surname", common=vocabulary.frequency(word.lower(), language) >= COMMON)
    yield word, span
    if span.kind == "name" and len(word) > 2:
        yield " ".join(word), replace(span, role=SPELLED)


def _guessed_role(word: str, number: int, count: int, language: str) -> str:
    if number < count - 1 and word.lower() in vocabulary.words(language, "particles"):
        return "particle"
    return "initial" if len(word) == 1 and word.isascii() else "surname" if number else ""


def _names(text: str, spans: Iterable[Span]) -> list[list[Span]]:
    """Spans in order, with the words of each name together."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.start):
        last = groups[-1][-1] if groups else None
        alike = last and last.kind == span.kind in NAMED and last.doubt == span.doubt
        between = text[last.end : span.start] if last and alike else "\n"
        if last and _WITHIN_NAME.fullmatch(between) and ("." not in between or last.role == "initial"):
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups


def _finished(passage: Passage, spans: list[Span], surrogates: Surrogates) -> Redaction:
    text, redaction = passage.text, Redaction([], [])
    for name in _names(text, spans):
        first = name[0]
        whole = Span(first.start, name[-1].end, first.kind, reason=first.reason, doubt=first.doubt)
        if first.doubt:
            redaction.doubts.append(whole)
            continue
        if first.kind == "place":
            role = next((word.role for word in name if word.role in ("female", "male")), "")
            surrogate = surrogates.of(text[whole.start : whole.end], replace(whole, role=role), passage.language)
        else:
            surrogate, position = "", first.start
            for word in name:
                surrogate += text[position : word.start] + surrogates.of(
                    text[word.start : word.end], word, passage.language
                )
                position = word.end
        redaction.spans.append(replace(whole, surrogate=surrogate, term=max(word.term for word in name)))
    return redaction
