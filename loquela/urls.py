from django.urls import include, path

urlpatterns = [
    path("accounts/", include("accounts.urls")),
    path("", include("studies.urls")),
    path("studies/<slug:study>/", include("modeling.urls")),
]
