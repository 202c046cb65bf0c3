from django.urls import URLPattern, URLResolver, include, path

from studies.views import exports, imports, members, participants, review, samples, study, visits

in_study: list[URLPattern | URLResolver] = [
    path("", study.overview, name="overview"),
    path("settings/", study.settings, name="settings"),
    path("settings/<str:kind>/new/", study.part, name="new_part"),
    path("settings/<str:kind>/<int:pk>/", study.part, name="edit_part"),
    path("settings/exports/", exports.fields, name="export_fields"),
    path("members/", members.index, name="members"),
    path("members/<int:pk>/", members.edit, name="edit_member"),
    path("members/<int:pk>/remove/", members.remove, name="remove_member"),
    path("participants/", participants.index, name="participants"),
    path("participants/new/", participants.edit, name="new_participant"),
    path("participants/<str:code>/", participants.detail, name="participant"),
    path("participants/<str:code>/edit/", participants.edit, name="edit_participant"),
    path("participants/<str:code>/samples/new/", samples.add, name="new_sample"),
    path("participants/<str:code>/visits/new/", visits.edit, name="new_visit"),
    path("participants/<str:code>/visits/<int:pk>/", visits.edit, name="edit_visit"),
    path("samples/", samples.index, name="samples"),
    path("samples/<int:pk>/", samples.detail, name="sample"),
    path("samples/<int:pk>/edit/", samples.edit, name="edit_sample"),
    path("samples/<int:pk>/delete/", samples.delete, name="delete_sample"),
    path("samples/<int:pk>/approve/", review.approve, name="approve_sample"),
    path("review/", include("studies.review_urls")),
    path("imports/", imports.index, name="imports"),
    path("imports/<int:pk>/", imports.detail, name="import"),
    path("imports/<int:pk>/cancel/", imports.cancel, name="cancel_import"),
    path("imports/<int:pk>/undo/", imports.undo, name="undo_import"),
    path("imports/template/", imports.template, name="import_template"),
]

urlpatterns = [
    path("", study.index, name="studies"),
    path("studies/new/", study.create, name="new_study"),
    path("studies/<slug:study>/", include(in_study)),
]
