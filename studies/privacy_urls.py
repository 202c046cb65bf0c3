"""Consent, erasure, recordings, the audit trail and invitations."""

from django.urls import include, path

from studies.views import consent, erasure, members, recordings, trail

in_study = [
    path("consent/", consent.index, name="consent"),
    path("consent/table/", consent.upload, name="consent_table"),
    path("consent/forms/new/", consent.add_form, name="new_consent_form"),
    path("consent/forms/<int:pk>/", consent.show_form, name="consent_form"),
    path("consent/forms/<int:pk>/revise/", consent.add_form, name="revise_consent_form"),
    path("consent/erasures/<int:pk>/", erasure.certificate, name="erasure_certificate"),
    path("consent/erasures/<int:pk>/download/", erasure.download_certificate, name="download_certificate"),
    path("participants/<str:code>/consent/", consent.record, name="record_consent"),
    path("participants/<str:code>/withdraw/", consent.withdraw, name="withdraw_participant"),
    path("participants/<str:code>/erase/", erasure.erase, name="erase_participant"),
    path("participants/<str:code>/copy/", erasure.copy, name="own_data"),
    path("samples/<int:pk>/audio/", recordings.audio, name="recording_audio"),
    path("members/invitations/<int:pk>/revoke/", members.revoke, name="revoke_invitation"),
    path("audit/", trail.index, name="audit"),
    path("audit/export/", trail.export, name="export_audit"),
    path("audit/verify/", trail.verify, name="verify_audit"),
]

urlpatterns = [
    path("invitations/<str:token>/", members.accept, name="invitation"),
    path("studies/<slug:study>/", include(in_study)),
]
