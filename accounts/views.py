from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.reauthentication import raise_if_reauthentication_required
from allauth.account.utils import perform_login
from allauth.decorators import rate_limit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from accounts import audit
from accounts.forms import AccountForm
from accounts.models import User
from accounts.sign_in import links, second_factor

BY_LINK = "came by link"  # in the session: the user's number


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    user = links.redeem(token)
    if user is None:
        return render(request, "account/link_spent.html", status=410)
    logout(request)
    response = perform_login(request, user)  # asks for the second factor, if they have one
    request.session[BY_LINK] = user.pk
    return response


@login_not_required
def reset_password(request: HttpRequest) -> HttpResponse:
    return allauth.password_reset(request) if settings.SENDS_MAIL else render(request, "account/no_mail.html")


@rate_limit(action="change_password")
def account(request: HttpRequest) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk or 0)
    enrolled, by_link = second_factor.enrolled(user.pk), request.session.get(BY_LINK) == user.pk
    if enrolled and not user.has_usable_password():  # there is no current password to ask for
        raise_if_reauthentication_required(request, app="allauth.mfa")
    form = AccountForm(request.POST or None, instance=user, by_link=by_link)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(BY_LINK, None)
        audit.record(user, "account.change")
        messages.success(request, "Your account is saved.")
        return redirect("studies")
    context = {"enrolled": enrolled, "required": second_factor.required(request), "provider": settings.OIDC_NAME}
    return render(request, "account/account.html", {"form": form, **context})


def confirm_identity(request: HttpRequest) -> None:
    """Go on only if a password or a code was given again in the last five minutes; else ask for one first."""
    if not get_adapter().get_reauthentication_methods(request.user):
        raise PermissionDenied("This needs you to confirm who you are. Set a password on your account's page first.")
    raise_if_reauthentication_required(request, app="")
