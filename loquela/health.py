"""For a load balancer or a monitor. These say whether the parts answer, and which one does not."""

import sys
from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import default_storage
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from jobs import failures, liveness, queue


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


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the error. The page names a full disk or a lost database, but no path."""
    error = sys.exception()
    if error and failures.disk_fault(error):
        cause = "The server's disk is full, or cannot be written. Tell whoever runs this server, and then try again."
    elif isinstance(error, failures.DATABASE_ERRORS):
        cause = "The database cannot be reached at the moment. Try again in a minute."
    else:
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=503)
    return HttpResponse(render_to_string("503.html", {"cause": cause}), status=503)


def _answers(ask: Callable[[], object]) -> bool:
    try:
        ask()
    except Exception:  # each back end has errors of its own
        return False
    return True
