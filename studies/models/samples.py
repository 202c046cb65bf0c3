from django.db import models
from django.urls import reverse

from accounts.cipher import keyed_hash
from accounts.fields import EncryptedField
from studies.models.files import OwnedFile
from studies.models.imports import Imported
from studies.models.people import Participant, Visit
from studies.models.study import LANGUAGES, Story, Study

MACHINE = "machine: "  # begins the transcriber of a transcript that nobody has checked


class Sample(Imported):
    """A transcript, a post or a recording."""

    class Review(models.TextChoices):
        PENDING = "pending", "Not reviewed"
        APPROVED = "approved"

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="samples")
    visit = models.ForeignKey(Visit, on_delete=models.CASCADE, related_name="samples")
    story = models.ForeignKey(Story, null=True, blank=True, on_delete=models.RESTRICT)
    date = models.DateTimeField(null=True, blank=True)
    order = models.IntegerField(null=True, blank=True)
    language = models.CharField(max_length=3, choices=LANGUAGES)
    transcriber = EncryptedField(default="")
    interviewer = EncryptedField(default="")  # a code, never a name
    covariates = EncryptedField(default=dict)

    original = EncryptedField(default="")  # the participant's own turns, one a line
    turns = EncryptedField(default=list)  # the fields of studies.formats.records.Turn
    # Three lists of studies.redaction.spans.Span, as stored:
    findings = EncryptedField(default=list)  # what detection saw in this text alone
    spans = EncryptedField(default=list)  # what is replaced, all things considered
    doubts = EncryptedField(default=list)  # what is left, but should be looked at
    decisions = EncryptedField(default=list)  # the fields of studies.redaction.settle.Decision
    redacted = EncryptedField(null=True)  # none until redaction has run
    digest = models.CharField(max_length=64, blank=True)  # of the redacted text; empty if there is none
    words = models.PositiveIntegerField(default=0)
    review = models.CharField(max_length=10, choices=Review, default=Review.PENDING)
    risk = models.PositiveIntegerField(default=0)  # orders the review queue

    def get_absolute_url(self) -> str:
        return reverse("sample", args=[self.participant.study.slug, self.pk])

    @property
    def is_machine_made(self) -> bool:
        """And not checked by anyone since."""
        return any((turn.get("coding") or {}).get("unchecked") for turn in self.turns)

    def set_redacted(self, text: str | None) -> None:
        self.redacted = text
        self.digest = keyed_hash("text", self.language, text, self.turns) if text else ""
        self.words = sum(any(map(str.isalnum, word)) for word in (text or "").split())


class ListedTerm(models.Model):
    """An entry of a study's always-redact or never-redact list."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="listed_terms")
    sample = models.ForeignKey(Sample, null=True, on_delete=models.CASCADE, related_name="+")  # it was taken from
    # Empty once removed. The row stays, which tells a removal from the erasure of the sample.
    text = EncryptedField()
    kind = models.CharField(max_length=10, blank=True)  # what to replace it as; empty on the never-redact list


class Recording(OwnedFile):
    sample = models.OneToOneField(Sample, on_delete=models.CASCADE, related_name="recording")
    digest = models.CharField(max_length=64)  # of the audio and of whatever else decides its features
    fault = models.CharField(max_length=20, blank=True)  # why it cannot be measured, such as "silent"
    sound_hash = models.CharField(max_length=64, blank=True)  # keyed; release 0.1.0 did not keep it


class SpareText(Imported):
    """Another text of a sample: one that was replaced or left out, and that undoing an upload may call for."""

    sample = models.ForeignKey(Sample, on_delete=models.CASCADE, related_name="spare_texts")
    content = EncryptedField()  # fields of the sample, by name

    class Meta:
        verbose_name_plural = "earlier versions of texts"


class SpareRecording(OwnedFile, Imported):
    """The same for a recording."""

    sample = models.ForeignKey(Sample, on_delete=models.CASCADE, related_name="spare_recordings")
    fault = models.CharField(max_length=20, blank=True)
    sound_hash = models.CharField(max_length=64)

    class Meta:
        verbose_name_plural = "earlier versions of recordings"
