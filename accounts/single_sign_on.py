"""Sign-in through an OpenID Connect provider. It proves an address; it grants no membership and opens no sign-up."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect

from accounts import audit, links
from accounts.models import User


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing:
            return
        email = next((each.email.lower() for each in sociallogin.email_addresses if each.verified), None)
        if email is None:
            _refuse(request, "Your provider did not vouch for your email address.")
        if email == request.session.get(links.INVITED):
            User.objects.for_email(email)
        user = User.objects.filter(email=email).first()
        if user is None:
            _refuse(request, "No account has your address. Ask a study's administrator for an invitation.")
        if not user.address_confirmed and request.user != user:  # someone else may know its password
            _refuse(request, "Sign in with your password once, and link your provider on your account's page.")
        user.address_confirmed = True
        sociallogin.connect(request, user)
        audit.record(user, "account.link-provider")

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        _refuse(request, "Signing in through your provider did not succeed. Try again.")


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    audit.record(None, audit.REFUSED, step="provider")
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account_login"))
