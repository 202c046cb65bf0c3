"""One-time sign-in links. No account starts with a password."""

import secrets
from datetime import timedelta

from django.utils import timezone

from accounts.cipher import keyed_hash
from accounts.models import SignInLink, User

LIFETIME = timedelta(days=3)
FIRST_EMAIL = "owner@localhost"
PATH = "/accounts/link/{token}/"


def first_account() -> User:
    return User.objects.order_by("pk").first() or User.objects.for_email(FIRST_EMAIL)[0]


def issue(user: User) -> str:
    """The path of a new link, which replaces the user's earlier ones."""
    token = secrets.token_urlsafe(32)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, token_hash=keyed_hash("link", token), expires=timezone.now() + LIFETIME)
    return PATH.format(token=token)


def redeem(token: str) -> User | None:
    valid = SignInLink.objects.filter(token_hash=keyed_hash("link", token), expires__gt=timezone.now())
    link = valid.filter(user__is_active=True).first()
    # Of two requests at once, only the one that deletes the row signs in.
    return link.user if link and valid.delete()[0] else None
