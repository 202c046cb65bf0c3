"""Consent, erasure, recordings, the audit trail and invitations."""

from django.urls import include, path

from studies.views import recordings

in_study = [
    path("samples/<int:pk>/audio/", recordings.audio, name="recording_audio"),
]

urlpatterns = [
    path("studies/<slug:study>/", include(in_study)),
]
