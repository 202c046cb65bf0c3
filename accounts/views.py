from allauth.account.utils import perform_login
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from accounts import audit, links
from accounts.forms import AccountForm
from accounts.models import User


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    user = links.redeem(token)
    if user is None:
        return render(request, "account/link_spent.html", status=410)
    response = perform_login(request, user)
    request.session["by_link"] = True
    return response


def account(request: HttpRequest) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk or 0)
    form = AccountForm(request.POST or None, instance=user, by_link=request.session.get("by_link", False))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        audit.record(user, "account.change")
        messages.success(request, "Your account is saved.")
        return redirect("studies")
    return render(request, "account/account.html", {"form": form})
