from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.people import Participant
from studies.models.study import Study


class Seal(models.Model):
    """Participants set aside for one final analysis."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="seals")
    participants = models.ManyToManyField(Participant, related_name="seals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    created = models.DateTimeField(default=timezone.now)
    opened = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study"], condition=models.Q(opened=None), name="one_closed_seal")
        ]
