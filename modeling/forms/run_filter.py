"""The filters above the list of runs."""

import re
from typing import Any

from django import forms
from django.db.models import QuerySet

from accounts.models import User
from jobs.models import Job
from modeling.forms.questions import QUESTIONS, asked_by
from modeling.methods.registry import METHODS
from modeling.models import Run
from studies.formats.values import fold

SHOWN = {
    "": "All but the archived",
    "mine": "Started by me",
    "shared": "Shared",
    "locked": "Locked",
    "stopped": "Failed or cancelled",
    "archived": "Archived",
}


class RunFilter(forms.Form):
    words = forms.CharField(label="Name or number", required=False, widget=forms.SearchInput)
    question = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((key, each.title) for key, each in QUESTIONS.items())]
    )
    method = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((key, each.title) for key, each in METHODS.items())]
    )
    show = forms.ChoiceField(required=False, choices=SHOWN)

    def __init__(self, data: Any, visible: QuerySet[Run], user: User) -> None:
        super().__init__(data)
        self.visible, self.user = visible, user

    def runs(self) -> QuerySet[Run] | list[Run]:
        self.is_valid()  # a filter that is not valid is left out of `cleaned_data`
        words, question, method, show = (self.cleaned_data.get(name, "") for name in self.fields)
        narrowed: dict[str, dict[str, Any]] = {
            "mine": {"user": self.user},
            "shared": {"shared": True},
            "locked": {"locked__isnull": False},
            "stopped": {"job__state__in": [Job.State.FAILED, Job.State.CANCELLED]},
        }
        runs = self.visible.filter(archived=show == "archived", **narrowed.get(show, {}))
        if method:
            runs = runs.filter(config__method=method)
        if not words and not question:
            return runs
        # Names are encrypted, so the database cannot search them.
        return [run for run in runs if question in ("", asked_by(run.config).key) and _has(run, words)]


def _has(run: Run, words: str) -> bool:
    """Whether each typed word begins a word of its name, so that "men" does not find "women"."""
    own = re.findall(r"\w+", fold(f"run {run.pk} {run} {run.title}"))
    return all(any(word.startswith(typed) for word in own) for typed in re.findall(r"\w+", fold(words)))
