"""Tags and filters that every template has."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString

from studies.palette import colour

register = template.Library()
MISSING = "–"


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return MISSING if share is None or isinstance(share, str) else f"{share:.{digits}%}"


@register.filter
def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None or isinstance(value, str) else f"{value:z.{digits}f}".replace("-", "−")


@register.filter
def significant(value: float | str | None) -> str:
    """Three significant digits, for measures of any scale. A reason for having no value is shown as it is."""
    if value is None or isinstance(value, str):
        return value or MISSING
    whole = abs(value) >= 99.95 or value == round(value)
    return (f"{value:z,.0f}" if whole else f"{value:#.3g}").replace("-", "−")


@register.filter
def chance(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)


@register.filter
def interval(estimate: dict[str, float] | None, digits: int = 2) -> str:
    """An estimate and its interval: 0.81 (0.70 to 0.89)."""
    if not estimate or estimate["value"] is None:
        return MISSING
    value, low, high = (number(estimate[key], digits) for key in ("value", "low", "high"))
    return format_html('{} <span class="muted">({} to {})</span>', value, low, high)


@register.filter
def percent_interval(estimate: dict[str, float] | None) -> str:
    """A share and its interval: 81% (70% to 89%). Near the ends a decimal is kept, so 99.7% is not "100%"."""
    if not estimate or estimate["value"] is None:
        return MISSING
    shares = [estimate[key] for key in ("value", "low", "high")]
    digits = int(not 0.02 < shares[0] < 0.98)
    return format_html('{} <span class="muted">({} to {})</span>', *(percent(share, digits) for share in shares))


@register.filter
def design_title(key: str) -> str:
    from modeling.evaluation.designs import DESIGNS  # or a command that renders any text would load scikit-learn

    return DESIGNS[key].title


@register.filter(name="zip")
def paired(first: Any, second: Any) -> list[tuple[Any, Any]]:
    return list(zip(first, second, strict=True))


@register.simple_tag(takes_context=True)
def tab(context: Any, url_name: str, label: str, exact: bool = False) -> SafeString:
    """A link in a study's navigation, marked as current on its page and on those below it, or by `current_tab`."""
    url, path = reverse(url_name, args=[context["access"].study.slug]), context["request"].path
    current = path == url or (path.startswith(url) and not exact)
    if "current_tab" in context:
        current = context["current_tab"] == url_name
    return format_html('<a href="{}"{}>{}</a>', url, SafeString(' aria-current="page"' if current else ""), label)


@register.simple_tag
def swatch(position: int, name: str) -> SafeString:
    """A group's name beside its colour."""
    return format_html('<span class="swatch" style="--colour: {}">{}</span>', colour(position), name)


@register.simple_tag
def chart(figure: dict[str, Any], description: str) -> SafeString:
    """A Plotly figure, drawn by charts.js. Put its table beside it."""
    height = figure["layout"]["height"]
    return format_html(
        '<div class="chart" role="group" aria-label="{}" style="min-height: {}px">{}</div>',
        description,
        height,
        json_script(figure),
    )
