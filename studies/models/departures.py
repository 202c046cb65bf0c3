"""What has left the installation, and who."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from studies.models.people import Participant
from studies.models.study import Covariate, Site, Study


class Export(models.Model):
    """Who took whose data out."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="exports")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    kind = models.CharField(max_length=100)  # in the product's own words
    purposes = models.JSONField(default=list)  # the consent that it needed
    participants = models.ManyToManyField(Participant, related_name="exports")
    size = models.PositiveIntegerField()  # how many it held at first
    time = models.DateTimeField(default=timezone.now)


class Erasure(models.Model):
    """All that is kept of an erased participant: it blocks their id, and is their certificate."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="erasures")
    site = models.ForeignKey(Site, on_delete=models.RESTRICT)
    code = models.CharField(max_length=12)
    local_id_hash = models.CharField(max_length=64, unique=True)
    id_key = models.CharField(max_length=64, db_index=True, default="")  # release 0.1.0 did not keep it
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    time = models.DateTimeField(default=timezone.now)
    removed = models.JSONField(default=dict)  # a count for each kind of record
    exports = models.JSONField(default=list)  # each: user (a number, or none for the operator), kind, time
    events = models.JSONField(default=list)  # the numbers of the audit events about them
    other_id = models.BooleanField(default=False)  # it only blocks a further id of someone who has a certificate
    compacted = models.BooleanField(default=False)  # whether the database's files have been rewritten since

    def get_absolute_url(self) -> str:
        return reverse("erasure_certificate", args=[self.study.slug, self.pk])


class Audience(models.TextChoices):
    TABLES = "tables", "analysts' tables"
    OUTSIDE = "outside", "what leaves the installation"


class ExportField(models.Model):
    """An administrator's choice for one standard field or one covariate. See `studies.exports.fields`."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="export_fields")
    audience = models.CharField(max_length=10, choices=Audience)
    name = models.CharField(max_length=20, blank=True)  # of a standard field
    covariate = models.ForeignKey(Covariate, null=True, on_delete=models.CASCADE)
    precision = models.CharField(max_length=10)
