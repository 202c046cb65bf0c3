from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta
from django.conf import settings
from django.db import models
from django.utils import timezone

from loquela.errors import UserError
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

    class Basis(models.TextChoices):
        CONSENT = "consent", "Explicit consent (GDPR 6(1)(a) and 9(2)(a))"
        PUBLIC_TASK = "public-task", "Research in the public interest (GDPR 6(1)(e) and 9(2)(j))"
        LEGITIMATE_INTEREST = "legitimate-interest", "Research as a legitimate interest (GDPR 6(1)(f) and 9(2)(j))"
        AUTHORISATION = "authorisation", "HIPAA authorisation"
        WAIVER = "waiver", "Waiver by an ethics board"
        OTHER = "other", "Another basis, stated in the wording"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="consent_forms")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField(default=1)
    purposes = models.JSONField(default=list)
    wording = models.TextField(blank=True)
    legal_basis = models.CharField(max_length=20, choices=Basis, default=Basis.CONSENT)
    duo_codes = models.JSONField(default=list)  # Data Use Ontology
    valid_months = models.PositiveSmallIntegerField(null=True, blank=True)
    valid_until = models.DateField(null=True, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name", "-version"]
        constraints = [models.UniqueConstraint(fields=["study", "name", "version"], name="form_version_once")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise UserError("People have agreed to this form as it stands. Add a new version.")
        super().save(*args, **kwargs)

    def expiry(self, signed: date) -> date | None:
        """The last day on which consent given on this form holds."""
        lapses = signed + relativedelta(months=self.valid_months, days=-1) if self.valid_months else None
        return min(filter(None, (lapses, self.valid_until)), default=None)


class ConsentEvent(Imported):
    """`studies.consent.standing` says which of a person's events counts."""

    class Action(models.TextChoices):
        GIVEN = "given"
        REFUSED = "refused"
        WITHDRAWN = "withdrawn"

    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="consent_events")
    form = models.ForeignKey(ConsentForm, null=True, on_delete=models.RESTRICT)
    purpose = models.CharField(max_length=12, choices=Purpose)
    action = models.CharField(max_length=10, choices=Action)
    date = models.DateField(default=timezone.localdate)
    expires = models.DateField(null=True)  # the last day on which it holds
    by_proxy = models.BooleanField(default=False)
    attested = models.BooleanField(default=False)  # the site said that it holds consent, and not since when
    ledger_entry = models.CharField(max_length=32, blank=True)
    recorded_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)

    class Meta:
        indexes = [models.Index(fields=["participant", "purpose", "date"])]


class LedgerEntry(models.Model):
    """A line of the ledger of withdrawals, for backups and for workers on other machines."""

    id = models.CharField(max_length=32, primary_key=True)
    line = models.TextField()


class RestoreHold(models.Model):
    """The study was restored, and the withdrawals since the backup are still to be confirmed."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="hold")
    since = models.DateTimeField()
