from collections import defaultdict

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.forms import NewAccountForm
from accounts.models import User
from accounts.sign_in import links
from jobs.pages import flashing_errors
from loquela.errors import UserError
from studies import access as rules
from studies.access import Access, Right
from studies.forms.study import MemberForm, RolesForm
from studies.members import invitations, memberships
from studies.models import Role, Site


def index(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    form = MemberForm(request.POST or None, access=access)
    origin = request.build_absolute_uri("/").rstrip("/")
    if form.is_valid():
        try:
            messages.success(request, _add(access, origin, **form.cleaned_data))
            return redirect("members", study)
        except UserError as error:
            form.add_error(None, str(error))
    people: dict[User, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for held in access.memberships().select_related("user", "site").order_by("user__email", "site", "role"):
        people[held.user][held.site.name if held.site else "All sites"].append(held.role)
    waiting = access.invitations().filter(expires__gt=timezone.now()).select_related("site").order_by("email", "pk")
    context = {
        "access": access,
        "form": form,
        "members": [(user, list(roles.items())) for user, roles in people.items()],
        "waiting": [(each, each.token and not each.mailed and invitations.link(each, origin)) for each in waiting],
    }
    return render(request, "studies/members.html", context)


def _add(access: Access, origin: str, email: str, roles: list[str], site: Site | None) -> str:
    """Says what happened."""
    if user := User.objects.filter(email=email.lower(), address_confirmed=True).first():
        memberships.add(access.study, user, roles, site, access.user)
        return f"{user.email} is now a member."
    again = access.invitations().filter(email=email.lower(), site=site, expires__gt=timezone.now()).exists()
    earlier = " The link of their earlier invitation still works." if again else ""
    if invitations.invite(access.study, email, roles, site, access.user, origin):
        return f"{email} is invited. Copy their link below and send it to them. It works once, within a week.{earlier}"
    return f"An invitation was mailed to {email}.{earlier}"


def edit(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, member = _load(request, study, pk)
    form = RolesForm(request.POST if request.method == "POST" else None, access, member)
    if form.is_valid():
        try:
            memberships.set_roles(access.study, member, form.roles(), access.user)
            return _leave(request, access, f"The roles of {member.email} are saved.")
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "studies/member.html", {"access": access, "member": member, "form": form})


def remove(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, member = _load(request, study, pk)
    held = list(access.memberships().filter(user=member).select_related("site"))
    if request.method == "POST":
        with flashing_errors(request):
            memberships.set_roles(access.study, member, {membership.site: [] for membership in held}, access.user)
            return _leave(request, access, f"{member.email} has been removed.")
    stays = access.study.memberships.filter(user=member).count() > len(held)
    context = {"access": access, "member": member, "held": held, "stays": stays}
    return render(request, "studies/remove_member.html", context)


def _load(request: HttpRequest, study: str, pk: int) -> tuple[Access, User]:
    access = rules.to(request.user, study, Right.MANAGE)
    return access, access.get(access.memberships(), user=pk).user


def _leave(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    """Someone who has given up their own role can no longer see the members."""
    messages.success(request, message)
    manages = access.study.memberships.filter(user=access.user, role=Role.ADMINISTRATOR).exists()
    return redirect("members", access.study.slug) if manages else redirect("studies")


@require_POST
def revoke(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.MANAGE)
    invitations.revoke(access.get(access.invitations(), pk=pk), access.user)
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
    except UserError:
        return render(request, "studies/invitation.html", status=410)
    request.session[links.INVITED] = invitation.email
    context = {"invitation": invitation, "form": form, "provider": settings.OIDC_NAME}
    return render(request, "studies/invitation.html", context)
