from pathlib import Path
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger

from loquela.api import measures, runs, sharing, studies, transcripts
from loquela.api.tokens import Bearer
from loquela.errors import UserError


class LocalSwagger(Swagger):
    """Ninja would otherwise load the page's scripts from another host."""

    template_cdn = str(Path(Swagger.template_cdn).with_name("swagger.html"))


api = NinjaAPI(
    title="Loquela",
    version="1",
    description="Send a token from your account page as `Authorization: Bearer …`. What you may not see answers 404.",
    auth=Bearer(),
    urls_namespace="api",
    docs=LocalSwagger(settings={"validatorUrl": None}),
)
api.add_router("", studies.router)
api.add_router("", runs.router)
api.add_router("", transcripts.router)
api.add_router("", measures.router)
api.add_router("", sharing.router)


def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


api.add_exception_handler(UserError, _refused)

urls: Any = api.urls
for route in urls[0]:
    login_not_required(route.callback)  # a token stands in for the session; the schema holds no data
