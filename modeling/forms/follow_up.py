from typing import Any

from django import forms

from features.registry import MEASURE_SETS
from modeling.runs.config import person_level
from studies.exports.fields import Allowed, suspects
from studies.formats.values import names_controls
from studies.models import Audience, Study


class FollowUpForm(forms.Form):
    """Whatever is missing or wrong in the address takes its default."""

    def __init__(self, given: Any, study: Study, tab: str) -> None:
        groups = sorted((group.name for group in study.groups.all()), key=lambda name: not names_controls(name))
        patients = [name for name in groups if not names_controls(name)] or groups
        # The scatter plot shows each person's value, so what may be an identifier is offered only once it is allowed.
        hidden = suspects(study).keys() - Allowed(study, Audience.TABLES).covariates.keys()
        self.covariates = [each for each in person_level(study.covariates) if each.numeric and each.name not in hidden]
        by_level = sorted(self.covariates, key=lambda each: each.level != "visit")
        choices = {
            "set": sorted(((key, each.title) for key, each in MEASURE_SETS.items()), key=lambda c: c[0] != "discourse")
        }
        choices |= (
            {"score": [(name, name) for name in (*(each.name for each in by_level), "age")]} if tab == "scores" else {}
        )
        choices |= {"against": [(name, name) for name in groups]} if tab == "sites" and groups else {}
        self.chosen = {k: given[k] if given.get(k) in dict(c) else c[0][0] for k, c in choices.items()}
        self.groups = [name for name in groups if name in given.getlist("groups")] or (
            groups if tab == "change" else patients[:1]
        )
        super().__init__(initial=self.chosen | {"groups": self.groups})
        self.fields = {
            key: forms.ChoiceField(choices=each, label="Measures" if key == "set" else None)
            for key, each in choices.items()
        }
        self.fields["groups"] = forms.MultipleChoiceField(
            choices=[(g, g) for g in groups], widget=forms.CheckboxSelectMultiple
        )
