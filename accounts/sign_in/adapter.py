"""Where allauth's defaults do not fit."""

import base64
import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest

from accounts import cipher, mail
from accounts.sign_in import sessions

FRESH_SECONDS = 300


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: object, **kwargs: object) -> None:
        """The page that follows already shows that one is signed in or out."""

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone who has only just signed in, or has nothing to prove it with, may set up a second factor."""
        request = context.request
        if app != "allauth.mfa":
            return True
        fresh = time.time() - request.session.get(sessions.BEGAN, 0) < FRESH_SECONDS
        return not fresh and bool(self.get_reauthentication_methods(request.user))

    def get_reset_password_from_key_url(self, key: str) -> str:
        url = super().get_reset_password_from_key_url(key)
        return settings.PUBLIC_URL + url[url.index("/accounts/") :] if settings.PUBLIC_URL else url

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """A failure shows nothing, since that would tell a stranger that the address has an account."""
        mail.send(self.render_mail(template_prefix, email, context))


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return base64.b64encode(cipher.encrypt(text.encode())).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return cipher.decrypt(base64.b64decode(encrypted_text)).decode()
