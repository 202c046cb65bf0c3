from django.urls import include, path

from loquela import health, job_pages
from loquela.api import root, tokens
from modeling.views import exports
from studies.views import holds

handler500 = health.server_error

urlpatterns = [
    path("health", health.health, name="health"),
    path("ready", health.ready, name="ready"),
    path("api/", root.urls),
    path("accounts/tokens/", tokens.page, name="api_tokens"),
    path("studies/<slug:study>/jobs/", job_pages.index, name="jobs"),
    path("studies/<slug:study>/notices/", job_pages.notices, name="notices"),
    path("studies/<slug:study>/restored/", holds.confirm, name="confirm_withdrawals"),
    path("accounts/", include("accounts.urls")),
    path("studies/new/bundle/", exports.from_bundle, name="from_bundle"),
    path("", include("studies.urls")),
    path("studies/<slug:study>/", include("modeling.urls")),
]
