"""Controls that narrow a cohort by age or by a covariate."""

from collections import Counter, defaultdict
from typing import Any

from django import forms
from django.db.models import QuerySet

from loquela.errors import UserError
from modeling.records.config import Condition
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import Participant, Visit
from studies.storage.page_cache import cached_until_write

MOST_BOXES = 12


class RangeInput(forms.MultiWidget):
    use_fieldset = True

    def __init__(self) -> None:
        ends: dict[str, forms.Widget | type[forms.Widget]] = {
            suffix: forms.TextInput({"aria-label": word, "placeholder": word.lower(), "autocomplete": "off"})
            for suffix, word in (("from", "From"), ("to", "To"))
        }
        super().__init__(ends, {"class": "range-end"})

    def decompress(self, value: Condition | None) -> list[str]:
        ends = (value.low, value.high) if value else (None, None)
        return ["" if end is None else f"{end:.10g}" for end in ends]


class RangeField(forms.Field):
    """Two boxes, either of which may stay empty. A whole range, such as 70-80, may be typed into one."""

    widget = RangeInput

    def __init__(self, name: str, **more: Any) -> None:
        super().__init__(label=name[:1].upper() + name[1:], required=False, **more)
        self.name = name

    def to_python(self, value: Any) -> Condition | None:
        low, high = ((end or "").strip() for end in value)
        if not low and not high:
            return None
        try:
            if not (low and high):
                alone = Condition.read(self.name, low or high, numeric=True)
                if alone.low != alone.high:
                    return alone
            return Condition.read(self.name, f"{low}..{high}", numeric=True)
        except UserError as error:
            raise forms.ValidationError(str(error)) from error


class ValuesField(forms.Field):
    """Boxes to tick where a column has a few common values, and otherwise a box to type them in."""

    def __init__(self, name: str, common: list[str]) -> None:
        super().__init__(label=name[:1].upper() + name[1:], required=False)
        self.name, self.typed = name, not 0 < len(common) <= MOST_BOXES
        if self.typed:
            self.help_text = "Values, separated by commas."
        else:
            self.widget = forms.CheckboxSelectMultiple(choices=[(value, value) for value in common])

    def offer(self, values: list[str]) -> None:
        """Add boxes for values that an earlier run chose, so that none of its conditions is lost."""
        if not self.typed:
            offered = [value for value, _ in self.widget.choices]
            self.widget.choices = [(value, value) for value in dict.fromkeys([*offered, *values])]

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Condition):
            return ", ".join(value.among) if self.typed else value.among
        return value

    def to_python(self, value: Any) -> Condition | None:
        if not value:
            return None
        return Condition.read(self.name, value, numeric=False) if self.typed else Condition(self.name, among=value)


@cached_until_write(8)
def common_values(people: QuerySet[Participant]) -> dict[str, list[str]]:
    """Of each column of text. A rare value could point to a person, so it is not offered."""
    rows = [
        *people.values_list("pk", "covariates"),
        *Visit.objects.published().filter(participant__in=people).values_list("participant", "covariates"),
    ]
    held = {(pk, name, value) for pk, values in rows for name, value in values.items() if isinstance(value, str)}
    common = defaultdict(list)
    for (name, value), holders in sorted(Counter((name, value) for _, name, value in held).items()):
        if value and holders >= SMALLEST_SHOWN:
            common[name].append(value)
    return dict(common)
