"""Whom Table 1 describes, and by what."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from modeling.measures import table_one
from studies.access import Access, Right
from studies.models import Covariate, Participant, Sample

_USUALLY_SHOWN = 6  # covariates


class TableOneForm(forms.Form):
    """A choice that is not on offer counts as not made, and a list with nothing ticked as all."""

    variables = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    groups = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    sites = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    story = forms.ChoiceField(label="With a sample of", required=False)
    youngest = forms.FloatField(label="Aged from", required=False, min_value=0, max_value=89)
    oldest = forms.FloatField(label="To below", required=False, min_value=0, max_value=90)
    by_site = forms.BooleanField(label="Also for each site", required=False)

    def __init__(self, query: Any, access: Access) -> None:
        super().__init__(query.copy())
        study, offered = access.study, dict[str, Any](self.fields)
        covariates = {f"covariate-{each.pk}": each for each in table_one.offered(study)}
        offered["variables"].choices = [
            *table_one.STANDARD.items(),
            *((key, each.name) for key, each in covariates.items()),
        ]
        offered["groups"].choices = list(study.groups.values_list("pk", "name"))
        offered["sites"].choices = list(access.sites(Right.ROWS).values_list("pk", "name"))
        offered["story"].choices = [("", "Any story, or none"), *study.stories.values_list("pk", "name")]
        self.has_sites, self.has_stories = len(offered["sites"].choices) > 1, len(offered["story"].choices) > 2
        self.full_clean()
        self.errors.clear()
        ticked = self.cleaned_data.get("variables") or [*table_one.STANDARD, *list(covariates)[:_USUALLY_SHOWN]]
        self.data.setlist("variables", ticked)  # type: ignore[attr-defined]
        for name in ("groups", "sites"):
            if not self.cleaned_data.get(name):
                self.data.setlist(name, [pk for pk, _ in offered[name].choices])  # type: ignore[attr-defined]
        self.chosen: list[str | Covariate] = [covariates.get(key, key) for key in ticked]

    def selected(self, people: QuerySet[Participant]) -> QuerySet[Participant]:
        given = self.cleaned_data
        lookups = {"groups": "group__in", "sites": "site__in", "youngest": "age__gte", "oldest": "age__lt"}
        people = people.filter(**{lookup: given[name] for name, lookup in lookups.items() if given.get(name)})
        if given.get("story"):
            return people.filter(pk__in=Sample.objects.published().filter(story=given["story"]).values("participant"))
        return people
