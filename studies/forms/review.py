from typing import Any

from django import forms

from studies.redaction.phrases import key
from studies.redaction.spans import KINDS
from studies.review.reviewing import Scope

LONGEST_TERM, MOST_TERMS = 300, 20_000


class ReviewForm(forms.Form):
    digest = forms.CharField()
    kind = forms.ChoiceField(choices=KINDS.items())
    scope = forms.ChoiceField(choices=Scope.choices)


class DecisionForm(ReviewForm):
    start = forms.IntegerField()
    end = forms.IntegerField()
    keep = forms.BooleanField(required=False)


class MarkForm(ReviewForm):
    words = forms.CharField(max_length=LONGEST_TERM)


class ApprovalForm(MarkForm):
    """Words that were typed and not yet marked come along with the approval."""

    doubts = forms.IntegerField(required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name in ("words", "kind", "scope"):
            self.fields[name].required = False


class TermsForm(forms.Form):
    entries = forms.CharField(
        label="Words or phrases",
        widget=forms.Textarea({"rows": 4}),
        help_text="One a line. Case and accents do not matter. A participant's own name belongs in their record, "
        "where it is erased with them.",
    )
    kind = forms.ChoiceField(
        label="List",
        required=False,
        choices=[("", "Never redact"), *((kind, f"Always redact: {label.lower()}") for kind, label in KINDS.items())],
    )

    def clean_entries(self) -> list[str]:
        lines = self.cleaned_data["entries"].splitlines()
        for number, line in enumerate(lines, 1):
            if line.strip() and (not key(line) or len(line) > LONGEST_TERM):
                raise forms.ValidationError(f"Line {number} needs a word, and at most {LONGEST_TERM} characters.")
        if len(lines) > MOST_TERMS:
            raise forms.ValidationError(f"Add at most {MOST_TERMS:,} entries at a time.")
        return lines
