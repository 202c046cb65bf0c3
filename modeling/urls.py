from django.urls import path

from modeling.views import comparison, discourse, holdout, measures, predictions, report, result, review, runs

urlpatterns = [
    path("measures/", measures.index, name="measures"),
    path("measures/progress/<int:pk>/", measures.progress, name="measures_progress"),
    path("measures/retry/", measures.retry, name="retry_measures"),
    path("measures/differences.csv", measures.download_differences, name="download_differences"),
    path("measures/samples.csv", measures.download_samples, name="download_measures"),
    path("measures/reference/", measures.reference, name="measure_reference"),
    path("samples/<int:pk>/language/", discourse.sample_language, name="sample_language"),
    path("runs/", runs.index, name="runs"),
    path("runs/latest/", runs.latest, name="latest_runs"),
    path("runs/new/", runs.new, name="new_run"),
    path("runs/compare/", comparison.compare, name="compare_runs"),
    path("runs/<int:pk>/", result.detail, name="run"),
    path("runs/<int:pk>/predictive/", result.predictive_values, name="predictive_values"),
    path("runs/<int:pk>/checks/<str:key>/", result.check, name="run_check"),
    path("runs/<int:pk>/discourse/", discourse.people, name="discourse_people"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="cancel_run"),
    path("runs/<int:pk>/share/", runs.share, name="share_run"),
    path("runs/<int:pk>/repeat/", runs.repeat, name="repeat_run"),
    path("runs/<int:pk>/open-holdout/", holdout.open_holdout, name="open_holdout"),
    path("settings/holdout/", holdout.holdout, name="holdout"),
    path("runs/series/<slug:key>/", comparison.series, name="run_series"),
    path("runs/<int:pk>/people/", review.people, name="run_people"),
    path("runs/<int:pk>/people/<str:code>/", review.person, name="run_person"),
    path("runs/<int:pk>/comment/", review.comment, name="comment"),
    path("runs/<int:pk>/report/", report.report, name="report"),
    path("runs/<int:pk>/lock/", predictions.lock, name="lock_run"),
    path("runs/<int:pk>/predict/", predictions.start, name="predict"),
    path("runs/predictions/<int:pk>/", predictions.detail, name="prediction"),
]
