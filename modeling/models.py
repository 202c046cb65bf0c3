from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.fields import EncryptedField
from jobs.models import Job
from modeling.fields import ConfigField, OutputsField, PredictionSummaryField, SummaryField
from modeling.records.config import RunConfig
from modeling.records.estimate import Estimate
from modeling.records.outputs import Details, Outputs
from modeling.records.summary import PredictionSummary, Summary
from studies.access import Access
from studies.models import OwnedFile, Participant, Remark, Site, Study


class RunQuerySet(models.QuerySet):
    def finished(self) -> Self:
        return self.filter(headline__isnull=False)

    def visible_to(self, access: Access, *, in_full: bool = False) -> Self:
        """The newest first. Unless `in_full`, this includes shared runs, which may be seen in aggregate."""
        return access.runs(self.select_related("study", "job", "user", "name"), in_full=in_full).order_by("-pk")


class Run(models.Model):
    """No fitted model is stored: any fold's model can be fitted again from the snapshot and the seed."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="runs")
    sites = models.ManyToManyField(Site)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    title = models.TextField()  # made from its settings; `str(run)` is the name that it is shown by
    config: RunConfig = ConfigField()  # type: ignore[assignment]
    contrast = models.CharField(max_length=64)  # equal for runs that compare the same groups
    shared = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    archived = models.BooleanField(default=False)  # out of the lists, but still counted as tried
    seen = models.BooleanField(default=False)  # by whoever started it, since it ended
    series = models.CharField(max_length=32, blank=True)  # shared by runs that were started to be compared
    locked = models.DateTimeField(null=True)
    version = models.PositiveIntegerField(default=1)
    replaces = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="+")

    snapshot = models.CharField(max_length=32, blank=True)  # names the current snapshot; empty before it is taken
    size = models.PositiveIntegerField(default=0)  # participants included in it
    checksum = models.CharField(max_length=64, blank=True)  # of who is in which fold, with which label
    versions = models.JSONField(default=dict)
    # Its AUC or R², for lists, which do not open the summary. Both are None until the run has finished.
    headline: Estimate = models.JSONField(null=True)  # type: ignore[assignment]
    # Where the headline compares only people who are alike: in what, and the figure without that.
    held_equal = models.JSONField(default=list)
    unadjusted: Estimate | None = models.JSONField(null=True)  # type: ignore[assignment]
    summary: Summary = SummaryField(null=True)  # type: ignore[assignment]

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name.text if hasattr(self, "name") else self.title

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.study.slug, self.pk])


def with_unsummarised_folds(collector: Any, field: Any, members: Any, using: str) -> None:
    """Cascade, and take along the folds whose evidence may still hold the person's words. Their run starts again."""
    models.CASCADE(collector, field, members, using)
    runs = members.filter(exclusion="").values("run")
    collector.collect(FoldResult.objects.filter(run__in=runs, evidence__isnull=False).only("pk"))


class RunParticipant(models.Model):
    """A participant as a run found them: included, or excluded with the reason."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="members")
    participant = models.ForeignKey(Participant, on_delete=with_unsummarised_folds, related_name="+")
    exclusion = models.CharField(max_length=300, blank=True)
    number = models.PositiveIntegerField(null=True)  # within the cohort
    label = models.PositiveSmallIntegerField(null=True)
    cv_group = models.PositiveIntegerField(null=True)
    heard = models.BooleanField(default=True)  # false if the run, which can do without, read none of their recordings
    details: Details = EncryptedField(null=True)  # type: ignore[assignment]


class FoldResult(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="folds")
    number = models.PositiveIntegerField()
    role = models.JSONField()  # the fields of a Fold other than its people
    chosen = models.JSONField()
    evidence: Any = EncryptedField(null=True)  # may stem from few people, so it is dropped once summarised

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="fold_once")]


class Score(models.Model):
    """What one fold says about one of its held-out people."""

    fold = models.ForeignKey(FoldResult, on_delete=models.CASCADE, related_name="scores")
    member = models.ForeignKey(RunParticipant, on_delete=models.CASCADE, related_name="scores")
    outputs: Outputs = OutputsField()  # type: ignore[assignment]


class CheckResult(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="checks")
    key = models.CharField(max_length=20)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    trials = models.JSONField(default=dict)  # aggregates, by trial number
    summary = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="check_once")]


class Prediction(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="predictions")
    site = models.ForeignKey(Site, null=True, on_delete=models.CASCADE)  # for an external validation
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    summary: PredictionSummary = PredictionSummaryField(null=True)  # type: ignore[assignment]


class PredictedScore(models.Model):
    prediction = models.ForeignKey(Prediction, on_delete=models.CASCADE, related_name="scores")
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="+")
    outputs: Outputs = OutputsField()  # type: ignore[assignment]


class Comment(Remark):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="comments")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    created = models.DateTimeField(default=timezone.now)

    @classmethod
    def in_study(cls, study: Study) -> models.QuerySet:
        return cls.objects.filter(run__study=study)


class RunName(Remark):
    """What an analyst has called a run."""

    run = models.OneToOneField(Run, on_delete=models.CASCADE, related_name="name")

    @classmethod
    def in_study(cls, study: Study) -> models.QuerySet:
        return cls.objects.filter(run__study=study)


class Resource(OwnedFile):
    """A file that a method's option names, such as a dictionary."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="resources")
    option = models.CharField(max_length=60)
    digest = models.CharField(max_length=64)
