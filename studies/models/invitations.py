from django.conf import settings
from django.db import models

from accounts.fields import EncryptedField
from studies.models.study import Site, Study


class Invitation(models.Model):
    """Roles that go to whoever holds both the link and the account with this address."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="invitations")
    email = models.EmailField()
    roles = models.JSONField()
    site = models.ForeignKey(Site, null=True, on_delete=models.CASCADE)  # none: every site
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    token = EncryptedField(default="")  # so that the same link can be copied or mailed again
    mailed = models.BooleanField()  # nobody else saw the link, so using it proves the address
    expires = models.DateTimeField()
