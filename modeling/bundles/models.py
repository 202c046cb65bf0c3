from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.fields import EncryptedField
from jobs.models import Job
from modeling.fields import OutputsField
from modeling.models import Run
from modeling.records.outputs import Outputs
from studies.models import Participant, Site, Study


class WrittenModel(models.Model):
    """A locked run's model file, which a job writes and an administrator then takes."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="written_models")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    intended_use = EncryptedField(default="")
    digest = models.CharField(max_length=64, blank=True)
    size = models.PositiveIntegerField(default=0)  # the people whom it was made from
    content = EncryptedField(null=True)  # the file; it goes when any of those people is erased

    def get_absolute_url(self) -> str:
        return reverse("model_file", args=[self.run.study.slug, self.pk])


def with_the_weights(collector: Any, field: Any, members: Any, using: str) -> None:
    """Cascade, and drop each file that was learned from the person."""
    written = list(WrittenModel.objects.filter(pk__in=members.values("model")).only("pk"))
    collector.add_field_update(WrittenModel._meta.get_field("content"), None, written)
    models.CASCADE(collector, field, members, using)


class TrainingParticipant(models.Model):
    model = models.ForeignKey(WrittenModel, on_delete=models.CASCADE, related_name="members")
    participant = models.ForeignKey(Participant, on_delete=with_the_weights, related_name="+")


class ReceivedProtocol(models.Model):
    """From another installation. A model file is kept as a protocol that holds nothing else."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="protocols")
    digest = models.CharField(max_length=64)
    title = models.TextField()
    content = EncryptedField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="protocol_once")]

    def get_absolute_url(self) -> str:
        return reverse("received_protocol", args=[self.study.slug, self.pk])


class Validation(models.Model):
    """A received protocol or model, applied to this study's people."""

    protocol = models.ForeignKey(ReceivedProtocol, on_delete=models.CASCADE, related_name="validations")
    sites = models.ManyToManyField(Site)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    assignment = models.JSONField()  # the fields of `sites.assignment.Assignment`
    size = models.PositiveIntegerField(default=0)  # the people whom it read
    result = EncryptedField(null=True)  # `sites.result.Result`, which holds aggregates only

    def get_absolute_url(self) -> str:
        return reverse("validation", args=[self.protocol.study.slug, self.pk])


class ValidationParticipant(models.Model):
    validation = models.ForeignKey(Validation, on_delete=models.CASCADE, related_name="members")
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="+")
    purposes = models.CharField(max_length=40)  # the consent that reading them needed, with spaces between
    outputs: Outputs = OutputsField(null=True)  # type: ignore[assignment]  # none if only their measures were read


class Pool(models.Model):
    """The summaries that sites have sent for one protocol."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="pools")
    protocol = models.CharField(max_length=64)  # its digest
    title = models.TextField()
    summaries = EncryptedField(default=dict)  # each file, by its source

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "protocol"], name="pool_once")]

    def get_absolute_url(self) -> str:
        return reverse("pool", args=[self.study.slug, self.pk])
