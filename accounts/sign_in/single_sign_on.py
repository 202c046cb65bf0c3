"""Sign-in through an OpenID Connect provider. It proves an address; it grants no membership and opens no sign-up."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect

from accounts import audit
from accounts.models import User
from accounts.sign_in import links

LINK_IT = "sign in with your password or a link once, and link your provider on your account's page."


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """After the first time, a person is known by the provider's `sub`, which never changes."""
        if sociallogin.is_existing:
            return
        claims = sociallogin.account.extra_data
        verified, invited = _verified_address(claims), request.session.get(links.INVITED)
        if request.user.is_authenticated and sociallogin.state.get("process") == "connect":
            user = User.objects.get(pk=request.user.pk or 0)
        elif invited in _claimed_addresses(claims) and not User.objects.filter(email=invited).exists():
            # The invitation's link makes this account, as it would with a password. The address only has to fit.
            user = User.objects.for_email(invited)[0]
            user.address_confirmed = False
        else:
            user = _account_of(request, verified)
        user.address_confirmed |= user.email == verified
        sociallogin.connect(request, user)
        audit.record(user, "account.link-provider")

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        _refuse(request, "Signing in through your provider did not succeed. Try again.")


def _verified_address(claims: dict[str, Any]) -> str:
    """Microsoft Entra sends no `email_verified`. Its optional claim `xms_edov` says that the domain's owner vouches."""
    for source in (claims.get("userinfo", {}), claims.get("id_token", {})):
        if str(source.get("email_verified", source.get("xms_edov"))).lower() in ("true", "1"):
            return str(source.get("email", "")).lower()
    return ""


def _claimed_addresses(claims: dict[str, Any]) -> set[str]:
    """An Entra user without a mailbox has only a `preferred_username`."""
    merged = claims.get("id_token", {}) | claims.get("userinfo", {})
    if str(merged.get("email_verified")).lower() == "false":
        return set()
    return {str(merged[name]).lower() for name in ("email", "preferred_username") if name in merged}


def _account_of(request: HttpRequest, verified: str) -> User:
    if not verified:
        _refuse(request, f"Your provider did not vouch for your email address. Open your invitation, or {LINK_IT}")
    user = User.objects.filter(email=verified).first()
    if user is None:
        _refuse(request, "No account has your address. Ask a study's administrator for an invitation.")
    if not user.address_confirmed:  # someone else may know its password
        _refuse(request, f"Please {LINK_IT}")
    return user


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    audit.record(None, audit.REFUSED, step="provider")
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account_login"))
