from django.db import models
from django.utils import timezone

from accounts.fields import EncryptedField
from studies.models import Participant, Sample, Story, Study, Visit


class CachedValue(models.Model):
    """An annotation or an extractor's value. It is stale when its stamp is not the one that it would get today."""

    sample = models.ForeignKey(Sample, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=60)
    stamp = models.CharField(max_length=40)
    value = EncryptedField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "key"], name="one_value_a_sample")]


class FeatureTable(models.Model):
    """Numbers that were computed elsewhere, such as LIWC's categories or volumes from imaging."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="feature_tables")
    name = models.CharField(max_length=50)
    by_visit = models.BooleanField(default=False)
    by_story = models.BooleanField(default=False)
    columns = models.PositiveIntegerField(default=0)
    changed = models.DateTimeField(default=timezone.now)  # when a stored value was last replaced

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="feature_table_once")]

    @property
    def level(self) -> str:
        """What one row describes."""
        if self.by_visit:
            return "visit and story" if self.by_story else "visit"
        return "story" if self.by_story else "participant"


class FeatureRow(models.Model):
    """Without a visit it holds for all of the person's visits, and without a story for all of their stories."""

    table = models.ForeignKey(FeatureTable, on_delete=models.CASCADE, related_name="rows")
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="feature_rows")
    visit = models.ForeignKey(Visit, null=True, on_delete=models.CASCADE, related_name="+")
    story = models.ForeignKey(Story, null=True, on_delete=models.CASCADE, related_name="+")
    values = EncryptedField()  # by column; an empty cell has no entry
