from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from accounts.fields import EncryptedField


class UserManager(BaseUserManager["User"]):
    def for_email(self, email: str) -> tuple["User", bool]:
        """The account with this address, and whether it is new. A new account has no password."""
        user = User(email=email.strip().lower())
        user.set_unusable_password()
        return self.get_or_create(email=user.email, defaults={"password": user.password})


class User(AbstractBaseUser):
    """There are no superusers: every right comes from a membership of a study."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(default=True)
    # False if it was made through a link that an administrator saw: they might have made it themselves.
    address_confirmed = models.BooleanField(default=True)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class AuditEvent(models.Model):
    """Refers to records by number, so it outlives them and holds no personal value."""

    time = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT)  # none: the operator, at the command line
    action = models.CharField(max_length=60)
    study_id = models.BigIntegerField(null=True, db_index=True)
    site_id = models.BigIntegerField(null=True)  # of the record, if it has one
    record_type = models.CharField(max_length=60, blank=True)
    record_id = models.BigIntegerField(null=True)
    detail = models.JSONField(default=dict)
    seal = models.CharField(max_length=64)  # a keyed hash of this event and the seal before it

    class Meta:
        indexes = [models.Index(fields=["study_id", "action", "record_id"])]


class AuditHead(models.Model):
    """One row, on which writers queue, so that the chain has one order."""

    link = models.CharField(max_length=64, blank=True)  # what the next event is sealed to


class Submission(models.Model):
    """A form that has been sent. See `accounts.submissions`."""

    key = models.CharField(max_length=64, unique=True)  # a keyed hash of all that was sent
    page = models.CharField(max_length=64, db_index=True)  # the same for every form of one showing of a page
    answer = EncryptedField(null=True)  # none while the first request is at work
    expires = models.DateTimeField(db_index=True)
