from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors
from loquela.errors import UserError
from modeling.bundles.sites import pools
from modeling.bundles.sites.format import SiteSummary
from studies import access as rules
from studies.access import Right


@require_POST
def add(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    with flashing_errors(request):
        return redirect(pools.add(access.study, _uploaded(request), access.user))
    return redirect("sharing", study)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    pool = access.get(access.study.pools.all(), pk=pk)
    if source := request.POST.get("remove"):
        return redirect(pool) if pools.remove(pool, source, access.user) else redirect("sharing", study)
    if request.method == "POST":
        with flashing_errors(request):
            pools.add(access.study, _uploaded(request), access.user, pool)
        return redirect(pool)
    pooled = pools.pooling(pool)
    page = Paginator(pooled.effects, 50).get_page(request.GET.get("page"))
    shown = [each for each in pooled.effects if each.key == request.GET.get("measure")] or page[:1]
    context = {"access": access, "pool": pool, "pooled": pooled, "aucs": pools.auc_figures(pooled), "page": page}
    context |= {"effects": page, "forests": [(each, pools.effect_forest(each.g)) for each in shown]}
    return render(request, "modeling/sharing/pool.html", context)


def report(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    page = pools.report(pools.pooling(access.get(access.study.pools.all(), pk=pk)))
    return HttpResponse(page, headers={"Content-Disposition": f'attachment; filename="{study}-pooled-{pk}.html"'})


def _uploaded(request: HttpRequest) -> list[tuple[str, SiteSummary]]:
    if not (files := request.FILES.getlist("files")):
        raise UserError("Choose the summaries that the sites have sent.")
    return [(file.name or "", SiteSummary.read(file, file.name or "")) for file in files]
