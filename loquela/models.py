from django.conf import settings
from django.db import models
from django.utils import timezone


class ApiToken(models.Model):
    """Acts as its user, with the roles that they have at the time of each request."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
