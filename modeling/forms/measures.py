"""The choices on the measures page."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from features import pooling, sets
from features.extractor import MeasureSet
from features.text.language_sample import measures as language_sample
from modeling.measures import norm_table
from modeling.measures.choices import usual_set
from modeling.measures.level_comparison import FACETS, Level
from modeling.measures.norms import Reference, control_groups
from modeling.runs.config import person_level
from studies.models import Covariate, Sample, Study
from studies.models.people import AGE_AT_VISIT

_ADJUSTMENTS = {
    "age": "Age",
    "gender": "Gender",
    "site": "Site",
    "length": "Amount of text",
    "transcriber": "Transcriber",
    "interviewer": "Interviewer",
}


class SelectionForm(forms.Form):
    """Which measures, of which talk. A choice that is not on offer, as from an old link, counts as not made."""

    set = forms.ChoiceField(label="Measures", required=False)
    story = forms.ChoiceField(required=False)
    without = forms.MultipleChoiceField(label="Leave out stories", required=False, widget=forms.CheckboxSelectMultiple)
    postcodes = forms.CharField(
        label="Leave out postcodes",
        required=False,
        max_length=200,
        widget=forms.TextInput({"placeholder": "such as bch, imit", "size": 14}),
    )

    def __init__(self, query: Any, study: Study, *, masked: bool = False) -> None:
        super().__init__(query.copy())
        self.study, self.offered = study, dict[str, Any](self.fields)
        available = sets.of(study.pk)
        self.offered["set"].choices = [(key, each.title) for key, each in available.items()]
        # Two overlapping selections could differ by one person, so an aggregate view gets no filter.
        stories = [] if masked else [(name, name) for name in study.stories.values_list("name", flat=True)]
        self.offered["story"].choices, self.offered["without"].choices = [("", "All"), *stories], stories
        self.has_stories = len(stories) > 1
        self.offer()
        self.full_clean()
        self.given = self.cleaned_data
        self.errors.clear()
        whole = available[self.given.get("set") or usual_set(study)]
        self.has_postcodes = whole is language_sample.MEASURES and not masked
        typed = self.given.get("postcodes", "").replace("[+", ",").replace("]", ",") if self.has_postcodes else ""
        self.without_postcodes = sorted(typed.replace(",", " ").split())
        self.measures: MeasureSet = pooling.leaving_out(whole, self.without_postcodes)
        self.only_story: str = self.given.get("story", "")
        self.without_stories: list[str] = self.given.get("without", [])
        self.show("set", whole.key)

    def offer(self) -> None:
        """Fills in the choices of a subclass's own fields."""

    def show(self, name: str, value: str) -> None:
        data: Any = self.data
        data[name] = value

    def selected(self, samples: QuerySet[Sample]) -> QuerySet[Sample]:
        if self.only_story:
            samples = samples.filter(story__name=self.only_story)
        return samples.exclude(story__name__in=self.without_stories) if self.without_stories else samples

    def filters(self) -> dict[str, str]:
        """For a download, which must say what it holds."""
        return {
            "story": self.only_story or "all",
            "stories_left_out": "; ".join(self.without_stories),
            "postcodes_left_out": "; ".join(self.without_postcodes),
        }

    def covariates_by_key(self) -> dict[str, Covariate]:
        return {
            f"covariate-{each.pk}": each for each in person_level(self.study.covariates) if each.name != AGE_AT_VISIT
        }


class MeasuresForm(SelectionForm):
    by = forms.ChoiceField(label="Compare by", choices=FACETS.items(), required=False)
    against = forms.CharField(required=False, widget=forms.Select, strip=False)
    hold = forms.ChoiceField(
        label="Hold equal",
        choices=[("", "Whatever differs, and what is ticked"), ("ticked", "Only what is ticked")],
        required=False,
    )
    adjust = forms.MultipleChoiceField(label="Adjust for", required=False, widget=forms.CheckboxSelectMultiple)
    q = forms.CharField(label="Find a measure", required=False, max_length=100, widget=forms.SearchInput({"size": 14}))

    def __init__(self, query: Any, study: Study, *, masked: bool) -> None:
        super().__init__(query, study, masked=masked)
        self.facet: str = self.given.get("by") or "group"
        if self.facet == "story":
            self.only_story = ""
        self.like_with_like = not self.given.get("hold")
        ticked = [key for key in self.given.get("adjust", ()) if key != self.facet]
        self.covariates: list[Covariate] = [self._known[key] for key in ticked if key in self._known]
        self.adjusted_for = [self._known[key].name if key in self._known else key for key in ticked]
        self.ticked = [self._known[key].name if key in self._known else _ADJUSTMENTS[key].lower() for key in ticked]

    def offer(self) -> None:
        self._known = self.covariates_by_key()
        self.offered["adjust"].choices = [
            *_ADJUSTMENTS.items(),
            *((key, each.name) for key, each in self._known.items()),
        ]

    def matches(self, entry: dict[str, Any]) -> bool:
        """Whether the measure's name or title has every word of the search."""
        text = f"{entry['measure']} {entry['label']}".casefold()
        return all(word in text for word in self.given.get("q", "").casefold().split())

    def reference(self, levels: list[Level]) -> Level:
        """The level that was asked for; else the controls; else the largest."""
        by_name = {level.name: level for level in levels}
        controls = control_groups(self.study) if self.facet == "group" else ()
        usual = max(levels, key=lambda level: (level.name in controls, len(level.people)))
        chosen = by_name.get(self.given.get("against", ""), usual)
        self.offered["against"].widget.choices = list(zip(by_name, by_name, strict=True))
        self.show("against", chosen.name)
        return chosen


class NormsForm(SelectionForm):
    norms = forms.ChoiceField(label="Against", required=False)
    also = forms.MultipleChoiceField(label="Alike in age, and in", required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, query: Any, study: Study) -> None:
        super().__init__(query, study)
        controls, also = control_groups(study), self.given.get("also", ())
        source = self.given.get("norms") or ("controls" if controls or not self.table else "table")
        self.show("norms", source)
        covariates = tuple(self._known[key] for key in also if key in self._known)
        self.reference = Reference(controls, "gender" in also, covariates, self.table if source == "table" else None)

    def offer(self) -> None:
        self._known, self.table = self.covariates_by_key(), norm_table.stored(self.study)
        self.offered["also"].choices = [("gender", "Gender"), *((key, each.name) for key, each in self._known.items())]
        self.offered["norms"].choices = [("controls", "The study's controls")]
        if self.table:
            self.offered["norms"].choices += [("table", self.table.name)]


class NormTableForm(forms.Form):
    file = forms.FileField(label="A table of norms")
