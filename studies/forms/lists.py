"""The filters and tables of the participant and sample lists."""

from typing import Any

import django_filters as filters
import django_tables2 as tables
from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import capfirst
from django_tables2.rows import BoundRows

from accounts import audit
from studies.access import Access, Right
from studies.formats.records import RECORDING_FAULTS
from studies.models import Group, Participant, Sample, Site, Story
from studies.palette import colour
from studies.participants import identity
from studies.storage import page_cache

PAGE_SIZE = 50


class ScopedFilter(filters.FilterSet):
    """Offers only the choices that the user may see."""

    def __init__(self, data: Any, queryset: QuerySet, access: Access) -> None:
        super().__init__(data, queryset)
        genders = page_cache.distinct(access.participants(Right.ROWS), "gender")
        self.filters["gender"].extra["choices"] = [(gender, gender) for gender in genders if gender]
        self.filters["site"].queryset = access.sites(Right.ROWS)
        self.filters["group"].queryset = access.study.groups.all()
        if "story" in self.filters:
            self.filters["story"].queryset = access.study.stories.all()


def _choice(model: Any, field: str, label: str) -> filters.ModelChoiceFilter:
    return filters.ModelChoiceFilter(field, label=label, queryset=model.objects.none(), empty_label="All")


class ParticipantFilter(ScopedFilter):
    site = _choice(Site, "site", "Site")
    group = _choice(Group, "group", "Group")
    gender = filters.ChoiceFilter("gender", label="Gender", empty_label="All")
    consents = filters.BooleanFilter(
        label="Consent to analysis", widget=forms.Select(choices=[("", "All"), ("true", "Yes"), ("false", "No")])
    )

    @staticmethod
    def look_up(access: Access, who: str) -> list[Participant]:
        """By code, or by the site's own id where the user may see identifiers."""
        match = identity.find(who, access.sites(Right.CONTRIBUTE), access.participants(Right.ROWS))
        return match.participants


class SampleFilter(ScopedFilter):
    site = _choice(Site, "participant__site", "Site")
    group = _choice(Group, "participant__group", "Group")
    gender = filters.ChoiceFilter("participant__gender", label="Gender", empty_label="All")
    story = _choice(Story, "story", "Story")
    review = filters.ChoiceFilter(label="Review", choices=Sample.Review.choices, empty_label="All")
    quality = filters.ChoiceFilter(
        label="Recording",
        choices=[
            ("good", "In order"),
            ("failed", "Any fault"),
            *((code, capfirst(w)) for code, w in RECORDING_FAULTS.items()),
            ("none", "None"),
        ],
        empty_label="All",
        method="by_quality",
    )

    def by_quality(self, samples: QuerySet[Sample], _: str, quality: str) -> QuerySet[Sample]:
        wanted = {"good": Q(recording__fault=""), "failed": Q(recording__fault__gt=""), "none": Q(recording=None)}
        return samples.filter(wanted.get(quality, Q(recording__fault=quality)))


class GroupColumn(tables.Column):
    def render(self, value: Group) -> str:
        return format_html('<span class="swatch" style="--colour: {}">{}</span>', colour(value.position), value.name)


_FIGURE = {"cell": {"class": "figure"}}


class ScopedTable(tables.Table):
    def __init__(self, rows: QuerySet, access: Access) -> None:
        super().__init__(rows, default="–", exclude=() if access.may(Right.CONTRIBUTE) else ("local_id",))
        self.access = access

    def render_local_id(self, record: Participant | Sample) -> str:
        person = record if isinstance(record, Participant) else record.participant
        return person.local_id if self.access.may(Right.CONTRIBUTE, person.site_id) else "–"


class ParticipantTable(ScopedTable):
    code = tables.Column("Participant", linkify=True, attrs={"a": {"class": "code"}})
    local_id = tables.Column("Site's id", orderable=False)
    site = tables.Column(order_by="site__name")
    group = GroupColumn(order_by="group__name")
    gender = tables.Column()
    age = tables.Column(attrs=_FIGURE)
    sample_count = tables.Column("Samples", attrs=_FIGURE)
    consents = tables.Column("Consent to analysis")

    def render_age(self, record: Participant) -> str:
        return self.access.age(record)

    def render_consents(self, value: bool) -> str:
        return "Yes" if value else format_html('<span class="tag warn">{}</span>', "No")


class SampleTable(ScopedTable):
    id = tables.Column("Sample", linkify=True)
    participant = tables.Column(linkify=True, order_by="participant__code", attrs={"a": {"class": "code"}})
    local_id = tables.Column("Site's id", accessor="participant", orderable=False)
    site = tables.Column(accessor="participant__site", order_by="participant__site__name")
    group = GroupColumn(accessor="participant__group", order_by="participant__group__name")
    story = tables.Column(order_by="story__name")
    words = tables.Column(attrs=_FIGURE)
    fault = tables.Column("Recording", empty_values=(None,))
    review = tables.Column()

    def render_fault(self, value: str) -> str:
        return (
            format_html('<span class="tag warn">{}</span>', capfirst(RECORDING_FAULTS[value]))
            if value in RECORDING_FAULTS
            else "In order"
        )


def listing(
    request: HttpRequest, access: Access, rows: QuerySet, filter_class: type[ScopedFilter], table_class: type
) -> dict[str, Any]:
    if access.may(Right.CONTRIBUTE):
        audit.record(access.user, "participant.list", access.study.pk)
    chosen = filter_class(request.GET, rows, access)
    table = table_class(chosen.qs, access)
    tables.RequestConfig(request, paginate=False).configure(table)
    ordered = table.data.data  # ties need an order too, or pages could repeat and skip rows
    page = page_cache.Pages(ordered.order_by(*ordered.query.order_by, "pk"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    return {"access": access, "filter": chosen, "table": table, "page": page, "rows": BoundRows(page, table)}
