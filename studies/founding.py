"""Make a study, and find or add its sites and groups."""

from django.db import transaction
from django.db.models import Max
from django.utils.text import slugify

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.formats.values import fold, names_controls
from studies.members import memberships
from studies.models import Group, Role, Site, Study

DEFAULT_SITE = "Main site"
FOUNDER_ROLES = (Role.ADMINISTRATOR, Role.ANALYST)


@transaction.atomic
def create_study(name: str, language: str, by: Actor, *, description: str = "", synthetic: bool = False) -> Study:
    stem = slug = slugify(name)[:70].strip("-") or "study"
    taken = {"new", *Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    number = 1
    while slug in taken:
        number += 1
        slug = f"{stem}-{number}"
    study = Study.objects.create(slug=slug, name=name, language=language, description=description, synthetic=synthetic)
    audit.record(by, "study.create", study.pk, study)
    if by:
        memberships.add(study, by, FOUNDER_ROLES, None, by)
    return study


def find_study(name: str) -> Study | None:
    """By its address (`ad-pilot`) or its name."""
    named = list(Study.objects.filter(slug=name)) or [s for s in Study.objects.all() if fold(s.name) == fold(name)]
    if len(named) > 1:
        raise UserError(f'Several studies are called "{name}". Use one of: {", ".join(s.slug for s in named)}.')
    return named[0] if named else None


def get_study(name: str) -> Study:
    if study := find_study(name):
        return study
    known = ", ".join(Study.objects.values_list("slug", flat=True)) or "none yet; `ingest` makes one"
    raise UserError(f'There is no study "{name}". The studies are: {known}.')


def get_site(study: Study, name: str) -> Site:
    sites = {fold(site.name): site for site in study.sites.all()}
    if fold(name) not in sites:
        known = ", ".join(site.name for site in sites.values()) or "none yet"
        raise UserError(f'The study has no site "{name}". Its sites are: {known}.')
    return sites[fold(name)]


def add_group(study: Study, name: str, *, from_upload: bool = False) -> Group:
    last = study.groups.aggregate(last=Max("position"))["last"]
    position = 0 if last is None else last + 1
    return study.groups.create(name=name, position=position, is_control=names_controls(name), from_upload=from_upload)
