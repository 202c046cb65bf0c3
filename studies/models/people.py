import secrets
from datetime import datetime, time, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.cipher import keyed_hash
from accounts.fields import EncryptedField
from studies.formats.values import fold
from studies.formats.values.ids import canonical
from studies.models.imports import Imported
from studies.models.study import Group, Site, Study

AGE_AT_VISIT = "age at visit"  # the covariate of those whose age differs between their visits
_CODE_LETTERS = "23456789BCDFGHJKMNPQRSTVWXZ"  # no look-alikes, and no vowels to spell words with


def new_code() -> str:
    """Starts with a letter and holds no E, so that no spreadsheet reads it as a number."""
    letters = secrets.choice(_CODE_LETTERS[8:]) + "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
    return f"{letters[:4]}-{letters[4:]}"


def id_hash(site_id: int, local_id: str) -> str:
    """Of the id as it is spelled, whatever its case."""
    return keyed_hash("participant", site_id, " ".join(local_id.casefold().split()))


def id_key(site_id: int, local_id: str) -> str:
    """The same for every spelling of the id."""
    return keyed_hash("participant key", site_id, canonical(local_id))


class Participant(Imported):
    class Split(models.TextChoices):
        TRAIN = "train"
        TEST = "test"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="participants")
    site = models.ForeignKey(Site, on_delete=models.RESTRICT)
    code = models.CharField(max_length=12, default=new_code)
    local_id = EncryptedField()  # the site's own id: an identifier
    local_id_hash = models.CharField(max_length=64, unique=True)
    id_key = models.CharField(max_length=64, db_index=True, default="")
    known_names = EncryptedField(default=list)  # identifiers to look for in their texts
    group = models.ForeignKey(Group, null=True, blank=True, on_delete=models.RESTRICT)
    gender = models.CharField(max_length=60, blank=True)
    age = models.FloatField(null=True, blank=True)
    family = EncryptedField(default="")  # often a surname
    family_hash = models.CharField(max_length=64, blank=True)
    split = models.CharField(max_length=5, choices=Split, blank=True)
    covariates = EncryptedField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "code"], name="code_once")]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("participant", args=[self.study.slug, self.code])

    def identify(self, local_id: str, family: str) -> None:
        self.local_id, self.local_id_hash = local_id, id_hash(self.site_id, local_id)
        self.id_key = id_key(self.site_id, local_id)
        # Relatives may be seen at different sites. Joining two families by mistake is harmless; parting one is not.
        self.family, self.family_hash = family, keyed_hash("family", self.study_id, fold(family)) if family else ""


class Alias(models.Model):
    """The id and the code of a record that was merged into this participant. They go on naming the participant."""

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="aliases")
    site = models.ForeignKey(Site, on_delete=models.RESTRICT)
    code = models.CharField(max_length=12)
    local_id = EncryptedField()
    local_id_hash = models.CharField(max_length=64, unique=True)
    id_key = models.CharField(max_length=64, db_index=True)

    class Meta:
        verbose_name_plural = "other ids"


class Statement(Imported):
    """What one upload said about a participant or, without an upload, what was entered by hand.

    See `studies.corrections.history`.
    """

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="statements")
    content = EncryptedField()

    class Meta:
        verbose_name_plural = "records of uploads and corrections"


def owned_by(people: models.QuerySet[Participant], study: Study | int) -> models.Q:
    """For rows with a `participant`. Unlike `participant__in`, it does not list a whole study to find one row.

    Asking by code, and not by the row's own foreign key, lets SQLite ask once a person when it does read them all.
    """
    same = people.filter(study=study, code=models.OuterRef("participant__code"))
    return models.Q(models.Exists(same), participant__study=study)


class Visit(Imported):
    """In a study without follow-up, each person has one, with no label."""

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="visits")
    label = models.CharField(max_length=200, blank=True)
    date = models.DateField(null=True, blank=True)
    position = models.PositiveIntegerField(default=0)  # of its label in the study's order, or 0 until that is known
    group = models.ForeignKey(Group, null=True, blank=True, on_delete=models.RESTRICT)  # only if it has changed
    assessed = models.BooleanField(default=False)  # whether a group was recorded at this visit, changed or not
    covariates = EncryptedField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "label"], name="visit_once")]

    @property
    def day_after(self) -> float | None:
        """When its day ended, in seconds since 1970."""
        return (
            timezone.make_aware(datetime.combine(self.date + timedelta(days=1), time())).timestamp()
            if self.date
            else None
        )
