import json
from dataclasses import replace
from typing import IO, Any

from django import forms

from studies.access import Access, Right
from studies.formats.files import sources
from studies.forms.records import consent_field
from studies.forms.study import site_field
from studies.importing.options import Options
from studies.models.study import LANGUAGES


class _Files(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        if not data:
            raise forms.ValidationError("Choose at least one file.")
        return list(data)


class UploadForm(forms.Form):
    uploads = _FilesField(label="Files", widget=_Files)
    # A browser sends only a file's own name, so the page's script lists their paths in the same order.
    paths = forms.CharField(widget=forms.HiddenInput, required=False)
    language = forms.ChoiceField(choices=[("", "The site's"), *LANGUAGES], required=False)
    consent = consent_field()
    transcribe = forms.BooleanField(
        label="Transcribe recordings that have no transcript",
        required=False,
        help_text="This happens on this server, and needs consent to the use of the voice.",
    )

    def __init__(self, *args: Any, access: Access) -> None:
        super().__init__(*args)
        self.access = access
        self.fields["site"] = site_field(access, Right.CONTRIBUTE, "As the files say")

    def named_files(self) -> list[tuple[str, IO[bytes]]]:
        files = self.cleaned_data["uploads"]
        try:
            paths = [str(path).strip("/")[-1000:] for path in json.loads(self.cleaned_data["paths"])]
        except (ValueError, TypeError):
            paths = []
        paths = paths if len(paths) == len(files) and all(paths) else [file.name for file in files]
        return sorted(zip(sources.rooted(paths), files, strict=True), key=lambda named: named[0])

    def options(self) -> Options:
        chosen = {name: self.cleaned_data[name] for name in ("consent", "language", "transcribe")}
        return within(self.access, Options(**chosen))


def within(access: Access, options: Options) -> Options:
    """Limited to the sites where the user may upload now."""
    everywhere = access.everywhere(Right.CONTRIBUTE)
    return replace(options, sites=None if everywhere else [site.pk for site in access.sites(Right.CONTRIBUTE)])
