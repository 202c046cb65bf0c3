"""What is known about one participant, as plain values that can be compared, stored and laid over one another."""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import msgpack

from studies.participants import visits

# A field without a value is absent. Sites, groups, stories and visits stand by name, and a text by its mark.
Values = dict[str, Any]
COVARIATE, NAME = "covariate:", "name:"  # these start the field of a covariate, and of a name to redact
DESCRIBED = "described"  # a visit with this field exists even without a sample


@dataclass(slots=True)
class Facts:
    person: Values = field(default_factory=dict)
    visits: dict[str, Values] = field(default_factory=dict)  # by label
    samples: dict[int, Values] = field(default_factory=dict)  # by number

    def __bool__(self) -> bool:
        return bool(self.person or self.visits or self.samples)


def known(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None and value != ""}


def prefixed(prefix: str, values: dict[str, Any]) -> Values:
    return {prefix + name: value for name, value in values.items()}


def unprefixed(prefix: str, values: Values) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}


def text_mark(text: str, turns: list[dict[str, Any]]) -> bytes | None:
    """Equal for equal texts with equal turns, whatever empty fields a later release gives a turn."""
    if not text:
        return None
    content = text.encode()
    if turns:
        content += msgpack.packb([{name: each for name, each in turn.items() if each is not None} for turn in turns])
    return hashlib.blake2b(content, digest_size=10).digest()


def timeline(days: dict[str, date | str | None], order: list[str]) -> list[str]:
    """Labels as `visits.in_order` would put them, from their days and the study's `order`."""
    labels = sorted(days, key=visits.rank)
    if len(labels) > 1 and all(label in order for label in labels if label):
        labels.sort(key=lambda label: order.index(label) if label else -1)
    if all(days[label] for label in labels if label):
        labels.sort(key=lambda label: str(days[label]) if label else "")
    return labels


def completed(stated: Facts, order: list[str], language: str) -> Facts:
    """With what follows from the rest: which visits there are, and the group, which is that of the first visit."""
    labels = {values.get("visit", "") for values in stated.samples.values()}
    labels |= {label for label, values in stated.visits.items() if values.get(DESCRIBED)}
    own = {label: stated.visits.get(label, {}).copy() for label in labels or {""}}
    person = stated.person.copy()
    for values in own.values():
        values.pop(DESCRIBED, None)
    in_time = timeline({label: values.get("date") for label, values in own.items()}, order)
    if "" not in own or "group" not in person:
        person |= next(({"group": own[label]["group"]} for label in in_time if "group" in own[label]), {})
    for values in stated.samples.values():
        values.setdefault("language", language)
    return Facts(person, {label: own[label] for label in in_time}, stated.samples)
