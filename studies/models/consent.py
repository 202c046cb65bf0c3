from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.imports import Imported
from studies.models.people import Participant
from studies.models.study import Study


class Purpose(models.TextChoices):
    ANALYSIS = "analysis", "Analysis"
    VOICE = "voice", "Analysis of voice recordings"
    QUOTATION = "quotation", "Quotation in reports and to reviewers"
    SHARING = "sharing", "Sharing outside this installation"


class ConsentForm(models.Model):
    """One version of a form. A change is a new version."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="consent_forms")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField(default=1)
    purposes = models.JSONField(default=list)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name", "version"], name="form_version_once")]


class ConsentEvent(Imported):
    """The latest event for a purpose stands."""

    class Action(models.TextChoices):
        GIVEN = "given"
        REFUSED = "refused"
        WITHDRAWN = "withdrawn"

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="consent_events")
    form = models.ForeignKey(ConsentForm, null=True, on_delete=models.RESTRICT)  # none: the site attests it
    purpose = models.CharField(max_length=12, choices=Purpose)
    action = models.CharField(max_length=10, choices=Action)
    date = models.DateField(default=timezone.localdate)
    expires = models.DateField(null=True)
    recorded_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)

    class Meta:
        indexes = [models.Index(fields=["participant", "purpose", "date"])]
