from django.conf import settings
from django.db import models
from django.urls import reverse

from accounts.fields import EncryptedField
from jobs.models import Job
from studies.models.samples import Recording


class Transcription(models.Model):
    """All that was said in a recording, by everyone, with times. The sample's text is the participant's share of it."""

    class State(models.TextChoices):
        WORKING = "working", "Being transcribed"
        STOPPED = "stopped", "Stopped"
        EMPTY = "empty", "No speech"
        WAITING = "waiting", "Who is the participant?"
        UNCHECKED = "unchecked", "Machine-made"
        CHECKED = "checked", "Checked"
        ALIGNED = "aligned", "Aligned"

    recording = models.OneToOneField(Recording, on_delete=models.CASCADE, related_name="transcription")
    # With a file for each speaker: all of them. `recording` becomes the participant's once they are chosen.
    files = models.ManyToManyField(Recording, related_name="track_of")
    state = models.CharField(max_length=10, choices=State, default=State.WORKING)
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    error = models.TextField(blank=True)

    model = models.CharField(max_length=300)
    language = models.CharField(max_length=3)
    language_is_settled = models.BooleanField(default=False)
    speakers = models.PositiveSmallIntegerField(null=True)  # as the user gave it
    aligning = models.BooleanField(default=False)  # the participant's words come from the sample
    tracks = models.JSONField(null=True)  # the fields of language.recognition.sound.Tracks
    speaker_files = models.JSONField(default=list)  # each speaker's recording, if they have one each
    seconds = models.FloatField(default=0)
    damaged = models.BooleanField(default=False)
    distinct = models.BooleanField(default=True)  # whether the voices could be told apart well
    outline = EncryptedField(default=b"")  # the waveform, fifty peaks a second

    lines = EncryptedField(default=list)  # see studies.transcription.lines
    participant = models.PositiveSmallIntegerField(null=True)  # which speaker
    confirmed = models.BooleanField(default=False)  # by a person
    revision = models.PositiveIntegerField(default=0)
    edited = models.DateTimeField(null=True)  # set while the sample lacks some corrections
    editor = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    text_hash = models.CharField(max_length=64)  # of the sample's text as this last left it

    def get_absolute_url(self) -> str:
        sample = self.recording.sample
        return reverse("transcript", args=[sample.participant.study.slug, sample.pk])


class TranscriptionPart(models.Model):
    """A few minutes that have been recognised, kept until the whole is."""

    transcription = models.ForeignKey(Transcription, on_delete=models.CASCADE, related_name="parts")
    content = EncryptedField()  # language.recognition.listening.Part, as stored
