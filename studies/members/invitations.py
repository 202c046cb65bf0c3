"""Bring someone into a study.

An address alone is trusted only once it is confirmed: by mail, by the provider, or by the operator. Whoever is shown
an invitation's link could make the account themselves, so an unconfirmed account gets roles only with each new link.
"""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from accounts import audit, mail
from accounts.audit import Actor
from accounts.cipher import keyed_hash
from accounts.models import User
from loquela.errors import UserError
from studies.access import Access, Right
from studies.members import memberships
from studies.models import Invitation, Site, Study

LIFETIME = timedelta(days=7)


def invite(study: Study, email: str, roles: Iterable[str], site: Site | None, by: Actor, origin: str) -> str:
    """Returns the link to hand over; or nothing, if it went by mail and so must be shown to nobody.

    Inviting someone again adds the roles and renews the same link.
    """
    email = email.strip().lower()
    with transaction.atomic():
        waiting = study.invitations.filter(email=email, site=site, mailed=settings.SENDS_MAIL)
        earlier = next((each for each in waiting if each.token and find(each.token)), None)
        invitation = earlier or _new(study, email, site)
        invitation.roles = list(dict.fromkeys([*invitation.roles, *map(str, roles)]))
        invitation.invited_by, invitation.expires = by, timezone.now() + LIFETIME
        invitation.save()
        audit.record(by, "invitation.add", study.pk, invitation, roles=invitation.roles, email=email)
    if not invitation.mailed:
        return link(invitation, origin)
    body = render_to_string("studies/invitation.txt", {"invitation": invitation, "link": link(invitation, origin)})
    if not mail.send(EmailMessage("An invitation to a study in Loquela", body, to=[email])):
        if earlier is None:
            revoke(invitation, by)
        raise UserError("The mail server did not take the invitation. Check the address, or try again later.")
    return ""


def link(invitation: Invitation, origin: str) -> str:
    return (settings.PUBLIC_URL or origin) + reverse("invitation", args=[invitation.token])


def _new(study: Study, email: str, site: Site | None) -> Invitation:
    token = secrets.token_urlsafe(32)
    invitation = Invitation(study=study, email=email, site=site, roles=[], mailed=settings.SENDS_MAIL)
    invitation.token, invitation.token_hash = token, keyed_hash("invitation", token)
    return invitation


@transaction.atomic
def revoke(invitation: Invitation, by: Actor) -> None:
    audit.record(by, "invitation.revoke", invitation.study_id, invitation, email=invitation.email)
    invitation.delete()


def find(token: str) -> Invitation | None:
    """An invitation lapses with its author's right to give it."""
    invitation = Invitation.objects.filter(
        token_hash=keyed_hash("invitation", token), expires__gt=timezone.now()
    ).first()
    if invitation is None or invitation.invited_by is None:
        return invitation
    author = Access(
        invitation.invited_by, invitation.study, list(invitation.study.memberships.filter(user=invitation.invited_by))
    )
    entitled = author.may(Right.MANAGE, invitation.site_id) if invitation.site_id else author.everywhere(Right.MANAGE)
    return invitation if entitled else None


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """`user` has the invited address, and is either signed in or not yet saved."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise UserError("This invitation has just been used.")
    user.address_confirmed = invitation.mailed or (bool(user.pk) and user.address_confirmed)
    user.save()
    memberships.add(invitation.study, user, invitation.roles, invitation.site, invitation.invited_by)
    audit.record(user, "invitation.accept", invitation.study_id, invitation)
