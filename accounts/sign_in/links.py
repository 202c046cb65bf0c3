"""One-time sign-in links. No account starts with a password."""

import secrets
from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.cipher import keyed_hash
from accounts.models import SignInLink, User

LIFETIME = timedelta(days=3)
FIRST_EMAIL = "owner@localhost"
PATH = "/accounts/link/{token}/"
INVITED = "invited address"  # in the session of someone who holds an invitation


def first_account() -> User:
    return User.objects.order_by("pk").first() or User.objects.for_email(FIRST_EMAIL)[0]


def issue(user: User) -> str:
    """The path of a new link, which replaces the user's earlier ones."""
    token = secrets.token_urlsafe(32)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, token_hash=keyed_hash("link", token), expires=timezone.now() + LIFETIME)
    return PATH.format(token=token)


def absolute(path: str) -> str:
    """For commands, which have no request to take the server's address from."""
    return (settings.PUBLIC_URL or "http://127.0.0.1:8000") + path


def revoke_tokens(user: User) -> None:
    """Sign-in links, API tokens, and any other token that stands in for this user."""
    for relation in User._meta.related_objects:
        if relation.field.name == "user" and hasattr(relation.field.model, "token_hash"):
            relation.field.model._default_manager.filter(user=user).delete()


@transaction.atomic
def reset(user: User, *, second_factor: bool) -> None:
    """Shut out whoever has the account now. The operator vouches for the person who gets its next link."""
    user.set_unusable_password()  # which ends every session
    user.address_confirmed = True
    user.save()
    revoke_tokens(user)
    if second_factor:
        Authenticator.objects.filter(user=user).delete()
    audit.record(audit.OPERATOR, "account.reset", subject=user, second_factor=second_factor)


def redeem(token: str) -> User | None:
    valid = SignInLink.objects.filter(token_hash=keyed_hash("link", token), expires__gt=timezone.now())
    link = valid.filter(user__is_active=True).first()
    # Of two requests at once, only the one that deletes the row signs in.
    return link.user if link and valid.delete()[0] else None
