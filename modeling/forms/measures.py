"""The choices on the measures page."""

from typing import Any

from django import forms

from features.extractor import MeasureSet
from features.registry import MEASURE_SETS
from modeling.measures.level_comparison import FACETS, Level
from modeling.runs.config import person_level
from studies.formats.values import names_controls
from studies.models import Covariate, Study

_ADJUSTMENTS = {
    "age": "Age",
    "gender": "Gender",
    "site": "Site",
    "length": "Amount of text",
    "transcriber": "Transcriber",
}


class MeasuresForm(forms.Form):
    """A choice that is not on offer, as from an old link, counts as not made."""

    set = forms.ChoiceField(label="Measures", required=False)
    by = forms.ChoiceField(label="Compare by", choices=FACETS.items(), required=False)
    against = forms.CharField(required=False, widget=forms.Select, strip=False)
    story = forms.ChoiceField(required=False)
    adjust = forms.MultipleChoiceField(label="Adjust for", required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, query: Any, study: Study, *, masked: bool) -> None:
        super().__init__(query.copy())
        offered: Any = self.fields
        known = {f"covariate-{each.pk}": each for each in person_level(study.covariates)}
        offered["set"].choices = [(key, each.title) for key, each in MEASURE_SETS.items()]
        offered["adjust"].choices = [*_ADJUSTMENTS.items(), *((key, each.name) for key, each in known.items())]
        # Two overlapping selections could differ by one person, so an aggregate view gets no filter.
        stories = [] if masked else list(study.stories.values_list("name", flat=True))
        offered["story"].choices = [("", "All"), *zip(stories, stories, strict=True)]
        self.has_stories = len(stories) > 1
        self.full_clean()
        given = self.cleaned_data
        self.errors.clear()
        self.measures: MeasureSet = MEASURE_SETS[given.get("set") or "discourse"]
        self.facet: str = given.get("by") or "group"
        self.only_story: str = "" if self.facet == "story" else given.get("story", "")
        ticked = [key for key in given.get("adjust", ()) if key != self.facet]
        self.covariates: list[Covariate] = [known[key] for key in ticked if key in known]
        self.adjusted_for = [known[key].name if key in known else key for key in ticked]
        self.adjustments = [known[key].name if key in known else _ADJUSTMENTS[key].lower() for key in ticked]
        self._show("set", self.measures.key)

    def reference(self, levels: list[Level]) -> Level:
        """The level that was asked for; else the one that looks like the controls; else the largest."""
        by_name = {level.name: level for level in levels}
        asked = by_name.get(self.cleaned_data.get("against", ""))
        control = next((level for level in levels if self.facet == "group" and names_controls(level.name)), None)
        chosen = asked or control or max(levels, key=lambda level: len(level.people))
        widget: Any = self.fields["against"].widget
        widget.choices = list(zip(by_name, by_name, strict=True))
        self._show("against", chosen.name)
        return chosen

    def _show(self, name: str, value: str) -> None:
        data: Any = self.data
        data[name] = value
