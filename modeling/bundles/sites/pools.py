"""The summaries that a lead site has collected, and the figures and report that it makes of them."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.db import transaction
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from modeling.bundles.models import Pool
from modeling.bundles.sites.format import SiteSummary
from modeling.bundles.sites.pooling import Pooled, Pooling, require_alike
from modeling.figures.base import Figure, upright
from modeling.figures.follow_up import forest
from studies.models import Study

MOST_FORESTS = 12  # in the report; its table has every measure


@transaction.atomic
def add(study: Study, summaries: Sequence[tuple[str, SiteSummary]], by: Actor, pool: Pool | None = None) -> Pool:
    """To this pool, or else to their protocol's. A site's summary takes the place of its earlier one."""
    require_alike(summaries)
    file, first = summaries[0]
    if pool and first.protocol != pool.protocol:
        raise UserError(f"{file} was made under another protocol or model than these, so it cannot be pooled here.")
    locking = Pool.objects.select_for_update()
    pool, _ = locking.get_or_create(study=study, protocol=first.protocol, defaults={"title": first.title})
    pool.summaries = pool.summaries | {summary.source: summary.written() for _, summary in summaries}
    pooling(pool)
    pool.save(update_fields=["summaries"])
    audit.record(by, "pool.add", study.pk, pool, summaries=len(summaries))
    return pool


@transaction.atomic
def remove(pool: Pool, source: str, by: Actor) -> bool:
    """Returns whether the pool still has summaries. One without any is deleted."""
    pool = Pool.objects.select_for_update().get(pk=pool.pk)
    if pool.summaries.pop(source, None):
        audit.record(by, "pool.remove", pool.study_id, pool)
        pool.save(update_fields=["summaries"])
    if not pool.summaries:
        pool.delete()
    return bool(pool.summaries)


def pooling(pool: Pool) -> Pooling:
    summaries = [SiteSummary.read(io.BytesIO(written)) for written in pool.summaries.values()]
    return Pooling([(f'The summary of "{each.site}"', each) for each in summaries])


def auc_figures(pooled: Pooling) -> list[dict[str, Any]]:
    """The adjusted AUC first, where there is one."""
    titled = (("AUC among people who are alike", pooled.adjusted), ("AUC", pooled.auc))
    return [{"title": title, "pooled": each, "figure": _auc_forest(each, title)} for title, each in titled if each]


def effect_forest(effect: Pooled) -> Figure:
    return forest(effect.sites, "Hedges' g", effect.estimate)


def _auc_forest(pooled: Pooled, title: str) -> Figure:
    figure = forest(pooled.sites, title, pooled.estimate)
    lowest = min(0.4, pooled.estimate["low"], *(each["low"] for _, each in pooled.sites))
    figure["layout"]["xaxis"] |= {"rangemode": "normal", "range": [lowest - 0.02, 1.02]}
    figure["layout"]["shapes"] = [upright(0.5)]
    return figure


def report(pooled: Pooling) -> str:
    """One HTML file, with its scripts inside."""
    context = {
        "pooled": pooled,
        "aucs": auc_figures(pooled),
        "effects": pooled.effects,
        "forests": [(each, effect_forest(each.g)) for each in pooled.effects[:MOST_FORESTS]],
        "in_report": True,
        "style": _inline("loquela/site.css"),
        "scripts": [_inline("plotly/plotly.min.js"), _inline("loquela/charts.js")],
    }
    return render_to_string("modeling/sharing/pool_report.html", context)


def _inline(name: str) -> SafeString:
    return SafeString(Path(str(finders.find(name))).read_text(encoding="utf-8").replace("</script", r"<\/script"))
