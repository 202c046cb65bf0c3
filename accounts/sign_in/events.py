"""What follows from signing in and out: notes in the session, and the audit trail."""

import time
from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from django.contrib.auth import signals as auth
from django.dispatch import receiver
from django.http import HttpRequest

from accounts import audit
from accounts.models import User
from accounts.sign_in import links, second_factor, sessions


@receiver(auth.user_logged_in)
def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    request.session[sessions.BEGAN] = request.session[sessions.SEEN] = time.time()
    audit.record(user, "sign-in")


@receiver(auth.user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        audit.record(user, "sign-out")


@receiver(auth.user_login_failed)
def refused(credentials: dict[str, str], **_: Any) -> None:
    """What was typed is not kept: it may be a password in the wrong field."""
    audit.record(None, audit.REFUSED, subject=User.objects.filter(email=credentials.get("email", "").lower()).first())


@receiver(mfa.authentication_failed)
def wrong_code(user: User, **_: Any) -> None:
    audit.record(None, audit.REFUSED, subject=user, step="second factor")


@receiver(account.authentication_step_completed)
def step_completed(request: HttpRequest, user: User, method: str, reauthenticated: bool = False, **_: Any) -> None:
    if method == "mfa":
        request.session[second_factor.PASSED] = user.pk
    if reauthenticated:
        audit.record(user, "sign-in.again")


@receiver(account.password_reset)
def password_reset(user: User, **_: Any) -> None:
    links.revoke_tokens(user)
    audit.record(user, "password.reset")


@receiver([mfa.authenticator_added, mfa.authenticator_reset])
def factor_set(request: HttpRequest, user: User, authenticator: Any, **_: Any) -> None:
    request.session[second_factor.PASSED] = user.pk
    audit.record(user, "second-factor.set", kind=str(authenticator.type))


@receiver(mfa.authenticator_removed)
def factor_removed(request: HttpRequest, user: User, authenticator: Any, **_: Any) -> None:
    request.session.pop(second_factor.PASSED, None)
    audit.record(User.objects.get(pk=user.pk), "second-factor.remove", kind=str(authenticator.type))
