from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from accounts import audit
from modeling.models import Run
from modeling.results import result_page
from modeling.results.paper import report, tripod
from studies import access as rules


@cache
def _inline(name: str) -> SafeString:
    return SafeString(Path(str(finders.find(name))).read_text(encoding="utf-8").replace("</script", r"<\/script"))


def download(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    """It leaves the installation, so it shows every reader what a reviewer would see."""
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access).finished(), pk=pk)
    context = {
        **result_page.settings(run),
        **result_page.result(run, masked=True),
        "access": access,
        "run": run,
        "in_report": True,
        "checks": [entry for entry in result_page.checks(run) if entry["result"] and entry["result"].summary],
        "paragraphs": report.paragraphs(run),
        "table": report.table_of_participants(run),
        "characteristics": report.characteristics(run),
        "checklist": tripod.checklist(run),
        "style": _inline("loquela/site.css"),
        "scripts": [_inline("plotly/plotly.min.js"), _inline("loquela/charts.js")],
    }
    audit.record(access.user, "run.report", run.study_id, run)
    page = render_to_string("modeling/report.html", context)
    return HttpResponse(page, headers={"Content-Disposition": f'attachment; filename="{study}-run-{pk}.html"'})
