"""Who holds which roles in a study."""

from collections.abc import Iterable

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from accounts.models import User
from accounts.sign_in import links
from loquela.errors import UserError
from studies.models import Membership, Role, Site, Study

RolesBySite = dict[Site | None, Iterable[str]]  # None stands for every site


@transaction.atomic
def add(study: Study, user: User, roles: Iterable[str], site: Site | None, by: Actor) -> None:
    for role in roles:
        _, new = Membership.objects.get_or_create(study=study, user=user, role=role, site=site)
        if new:
            audit.record(by, "member.add", study.pk, user, role=str(role), site=site and site.pk)


@transaction.atomic
def set_roles(study: Study, user: User, roles: RolesBySite, by: Actor) -> None:
    """At these sites, the user then has exactly these roles. Someone who is left with none is no longer a member."""
    heads = study.memberships.select_for_update().filter(role=Role.ADMINISTRATOR, site=None)
    is_only_head = [head.user_id for head in heads] == [user.pk]
    if is_only_head and Role.ADMINISTRATOR not in roles.get(None, [Role.ADMINISTRATOR]):
        raise UserError("A study needs an administrator for all sites. Add another before removing this one.")
    for site, wanted in roles.items():
        add(study, user, wanted, site, by)
    for site, wanted in roles.items():
        for membership in study.memberships.filter(user=user, site=site).exclude(role__in=wanted):
            audit.record(by, "member.remove", study.pk, user, role=membership.role, site=membership.site_id)
            membership.delete()
            study.invitations.filter(email=user.email, site=site).delete()
    if not study.memberships.filter(user=user).exists():
        # Roles are read on every request, but a token that survived would work again if its owner were added back.
        links.revoke_tokens(user)
        study.invitations.filter(email=user.email).delete()
        audit.record(by, "member.leave", study.pk, user)
