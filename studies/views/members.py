from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import links
from accounts.models import User
from jobs.refusal import Refusal
from studies import access as rules
from studies import founding
from studies.access import Access, Right
from studies.forms.study import MemberForm
from studies.models import Membership


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    form = MemberForm(request.POST or None, access=access)
    invited = None
    if form.is_valid():
        user, new = User.objects.for_email(form.cleaned_data["email"])
        founding.add_member(access.study, user, form.cleaned_data["roles"], form.cleaned_data["site"], access.user)
        if not new:  # a link to an existing account would hand over its other studies
            messages.success(request, f"{user} is a member, and sees the study at their next sign-in.")
            return redirect("members", study)
        invited = {"user": user, "link": request.build_absolute_uri(links.issue(user))}
        form = MemberForm(access=access)
    memberships = _managed(access).select_related("user", "site").order_by("user__email", "role")
    context = {"access": access, "form": form, "memberships": memberships, "invited": invited}
    return render(request, "studies/members.html", context)


@require_POST
def remove(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    membership = access.get(_managed(access), pk=pk)
    try:
        founding.remove_member(membership, access.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("members", study)
    return redirect("studies") if membership.user == access.user else redirect("members", study)


def _managed(access: Access) -> QuerySet[Membership]:
    memberships = access.study.memberships.all()
    return memberships if access.everywhere(Right.MANAGE) else memberships.filter(site__in=access.sites(Right.MANAGE))
