from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.fields import EncryptedField
from language.catalogue import NAMES

LANGUAGES = sorted(NAMES.items(), key=lambda item: item[1])


class Study(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=200)
    language = models.CharField(max_length=3, choices=LANGUAGES, help_text="The default for its sites.")
    description = models.TextField(blank=True)
    synthetic = models.BooleanField(default=False)
    visit_order = models.JSONField(default=list)  # labels, where a member has put them in order
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])


class Named(models.Model):
    name = models.CharField(max_length=200)
    from_upload = models.BooleanField(default=False)  # if so, it goes again once nothing uses it

    class Meta:
        abstract = True
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="%(class)s_name_once")]

    def __str__(self) -> str:
        return self.name


class Site(Named):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="sites")
    language = models.CharField(max_length=3, choices=LANGUAGES)


class Group(Named):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="groups")
    position = models.PositiveIntegerField()  # picks its colour
    is_control = models.BooleanField("These are controls", default=False)


class Story(Named):
    """An elicitation task."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="stories")
    prompt = models.TextField(blank=True, help_text="What participants were asked.")
    word_list = models.BooleanField("A word list", default=False, help_text="Such as naming animals for a minute.")


class Covariate(Named):
    """A further column of the study's tables. Its values stand on the participant, the visit or the sample."""

    class Level(models.TextChoices):
        PARTICIPANT = "participant"
        VISIT = "visit"
        SAMPLE = "sample"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="covariates")
    numeric = models.BooleanField()
    level = models.CharField(max_length=12, choices=Level)


class FormerName(models.Model):
    """A spelling that was renamed or merged away. Files that still use it are read as if they had the new name."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="former_names")
    kind = models.CharField(max_length=10)
    spelling_hash = models.CharField(max_length=64)  # a visit's label may have held someone's date
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "spelling_hash"], name="former_name_once")]


class Dismissal(models.Model):
    """A doubt that a member has looked at and found to be in order."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="dismissals")
    key = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="dismissal_once")]


class Role(models.TextChoices):
    ADMINISTRATOR = "administrator"
    CONTRIBUTOR = "contributor"
    ANALYST = "analyst"
    REVIEWER = "reviewer"


class Membership(models.Model):
    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    site = models.ForeignKey(Site, null=True, blank=True, on_delete=models.RESTRICT)  # none: every site


class Remark(models.Model):
    """Free text that a member wrote. An erasure takes the participant's names out of it."""

    text = EncryptedField()

    class Meta:
        abstract = True

    @classmethod
    def in_study(cls, study: Study) -> models.QuerySet:
        raise NotImplementedError
