"""For a load balancer or a monitor. These say whether the parts answer, and nothing else."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import default_storage
from django.db import connection
from django.http import HttpRequest, JsonResponse

from jobs import liveness, queue


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"ok": True})


@login_not_required
def ready(request: HttpRequest) -> JsonResponse:
    """Pages need the database and the files. Without the broker or a worker, jobs wait, so those are only reported."""
    parts = {
        "database": _answers(lambda: connection.cursor().execute("SELECT 1")),
        "files": _answers(lambda: default_storage.exists("probe")),
        "broker": _answers(
            lambda: queue.celery_app().connection(connect_timeout=2).ensure_connection(max_retries=0).release()
        ),
    }
    parts["worker"] = parts["database"] and liveness.any_worker()
    return JsonResponse(parts, status=200 if parts["database"] and parts["files"] else 503)


def _answers(ask: Callable[[], object]) -> bool:
    try:
        ask()
    except Exception:  # each back end has errors of its own
        return False
    return True
