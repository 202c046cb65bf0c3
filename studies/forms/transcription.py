from typing import Any

from django import forms

from language.recognition.words import MOST_SPEAKERS
from studies.models import Sample
from studies.models.study import LANGUAGES
from studies.transcription import starting


class StartForm(forms.Form):
    language = forms.ChoiceField(choices=LANGUAGES)
    speakers = forms.TypedChoiceField(
        label="People who speak",
        choices=[("", "Find out"), *((number, number) for number in range(1, MOST_SPEAKERS + 1))],
        coerce=int,
        empty_value=None,
        required=False,
    )
    language_is_settled = forms.BooleanField(label="Go on even if it sounds like another language", required=False)
    others = forms.ModelMultipleChoiceField(
        Sample.objects.none(),
        label="Files of the other speakers",
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Tick them if each speaker was recorded to a file of their own, starting at the same moment.",
    )

    def __init__(self, data: Any, sample: Sample) -> None:
        earlier = getattr(sample.recording, "transcription", None)
        initial = {"language": sample.language, "speakers": earlier and earlier.speakers}
        super().__init__(data, initial=initial)
        beside = starting.untranscribed(Sample.objects.published().filter(visit=sample.visit_id).exclude(pk=sample.pk))
        others: Any = self.fields["others"]
        others.queryset, others.label_from_instance = beside, lambda other: other.recording.name
        if sample.original or not beside.exists():
            del self.fields["others"]
        if not (earlier and earlier.error and not earlier.language_is_settled):
            del self.fields["language_is_settled"]

    def choices(self) -> dict[str, Any]:
        """As `starting.start` takes them."""
        given = dict(self.cleaned_data)
        return {"with_files": [sample.recording for sample in given.pop("others", [])]} | given
