from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.fields import EncryptedField
from jobs.models import Job
from studies.models.files import OwnedFile
from studies.models.study import Site, Study


class Import(models.Model):
    """Its rows are written in batches, and stay invisible until `published` is set."""

    class Step(models.TextChoices):
        PREVIEW = "preview"
        IMPORT = "import"
        UNDO = "undo"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="imports")
    site = models.ForeignKey(Site, null=True, on_delete=models.RESTRICT)  # for rows that name none
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT)
    step = models.CharField(max_length=8, choices=Step, default=Step.IMPORT)  # what that job does
    options = EncryptedField(default=dict)
    report = EncryptedField(default=dict)
    personal = models.BooleanField(default=True)  # whether its files, preview or problems may still name people
    file_names = EncryptedField(default=list)  # of the first few files or folders, for lists
    changes = EncryptedField(default=dict)  # the numbers of the people and covariates that it is about
    stored = models.BooleanField(default=False)
    published = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.study.slug, self.pk])

    @property
    def title(self) -> str:
        return ", ".join(self.file_names) or f"Upload {self.pk}"

    @property
    def awaits_confirmation(self) -> bool:
        previewed = self.step == self.Step.PREVIEW and self.job is not None and self.job.state == Job.State.DONE
        return previewed and bool(self.report.get("understood"))

    @property
    def can_be_undone(self) -> bool:
        return self.published and self.job is not None and not self.job.active


class Upload(OwnedFile):
    """Kept only until its import ends."""

    batch = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="uploads")
    parts = EncryptedField(default=list)  # the path, offset and size of each file in it


class ImportedQuerySet(models.QuerySet):
    def published(self) -> Self:
        return self.exclude(batch__in=Import.objects.filter(published=False).values("pk"))


class Imported(models.Model):
    """A row that an import may have made."""

    batch = models.ForeignKey(Import, null=True, on_delete=models.RESTRICT, related_name="+")

    objects = ImportedQuerySet.as_manager()

    class Meta:
        abstract = True
