from django.db import models

from accounts.fields import EncryptedField
from studies.models import Sample


class CachedValue(models.Model):
    """An annotation or an extractor's value. It is stale when its stamp is not the one that it would get today."""

    sample = models.ForeignKey(Sample, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=60)
    stamp = models.CharField(max_length=40)
    value = EncryptedField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "key"], name="one_value_a_sample")]
