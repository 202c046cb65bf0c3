from django.urls import path

from studies.views.transcription import editor, pages

urlpatterns = [
    path("transcripts/", pages.index, name="transcripts"),
    path("transcripts/start/", pages.start_all, name="transcribe_all"),
    path("samples/<int:pk>/transcript/", pages.detail, name="transcript"),
    path("samples/<int:pk>/transcript/start/", pages.start, name="transcribe"),
    path("samples/<int:pk>/transcript/cancel/", pages.cancel, name="cancel_transcription"),
    path("samples/<int:pk>/transcript/participant/", pages.choose_participant, name="transcript_participant"),
    path("samples/<int:pk>/transcript/finish/", pages.finish, name="finish_transcript"),
    path("samples/<int:pk>/transcript/download/", pages.download, name="download_transcript"),
    path("samples/<int:pk>/transcript/lines/", editor.lines, name="transcript_lines"),
    path("samples/<int:pk>/transcript/save/", editor.save, name="save_transcript"),
    path("samples/<int:pk>/transcript/sound/", editor.sound, name="transcript_sound"),
]
