from typing import Any

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts import links
from accounts.forms import NewAccountForm
from accounts.models import User
from jobs.refusal import Refusal
from studies import access as rules
from studies import founding, invitations
from studies.access import Access, Right
from studies.forms.study import MemberForm


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    form = MemberForm(request.POST or None, access=access)
    invited = None
    if form.is_valid():
        email, roles, site = (form.cleaned_data[name] for name in ("email", "roles", "site"))
        if user := User.objects.filter(email=email.lower(), address_confirmed=True).first():
            founding.add_member(access.study, user, roles, site, access.user)
            messages.success(request, f"{user.email} is now a member.")
            return redirect("members", study)
        try:
            origin = request.build_absolute_uri("/").rstrip("/")
            invited = {
                "email": email,
                "link": invitations.invite(access.study, email, roles, site, access.user, origin),
            }
            form = MemberForm(access=access)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    memberships = _managed(access, access.study.memberships).select_related("user", "site")
    waiting = _managed(access, access.study.invitations).filter(expires__gt=timezone.now()).select_related("site")
    context = {"memberships": memberships.order_by("user__email", "role"), "waiting": waiting.order_by("email")}
    return render(request, "studies/members.html", {"access": access, "form": form, "invited": invited, **context})


@require_POST
def remove(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    membership = access.get(_managed(access, access.study.memberships), pk=pk)
    try:
        founding.remove_member(membership, access.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("members", study)
    return redirect("studies") if membership.user == access.user else redirect("members", study)


@require_POST
def revoke(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    invitations.revoke(access.get(_managed(access, access.study.invitations), pk=pk), access.user)
    return redirect("members", study)


@login_not_required
def accept(request: HttpRequest, token: str) -> HttpResponse:
    """The link makes an account if the address has none. It never signs in to one that exists."""
    invitation = invitations.find(token)
    if invitation is None:
        return render(request, "studies/invitation.html", status=410)
    user = User.objects.filter(email=invitation.email).first()
    posted = request.POST if request.method == "POST" else None
    form = None if user else NewAccountForm(posted, instance=User(email=invitation.email))
    try:
        if form and form.is_valid():
            invitations.accept(invitation, form.save(commit=False))
            logout(request)
            return perform_login(request, form.instance)
        if user and user == request.user and posted is not None:
            invitations.accept(invitation, user)
            return redirect(invitation.study)
    except Refusal:
        return render(request, "studies/invitation.html", status=410)
    request.session[links.INVITED] = invitation.email
    context = {"invitation": invitation, "form": form, "provider": settings.OIDC_NAME}
    return render(request, "studies/invitation.html", context)


def _managed(access: Access, rows: Any) -> QuerySet:
    return rows.all() if access.everywhere(Right.MANAGE) else rows.filter(site__in=access.sites(Right.MANAGE))
