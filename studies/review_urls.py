from django.urls import path

from studies.views import review

urlpatterns = [
    path("", review.index, name="review"),
    path("<int:pk>/", review.detail, name="review_sample"),
    path("<int:pk>/decide/", review.decide, name="decide_span"),
    path("<int:pk>/mark/", review.mark, name="mark_span"),
    path("lists/", review.lists, name="redaction_lists"),
    path("lists/apply/", review.apply_lists, name="apply_redaction_lists"),
    path("lists/<int:pk>/remove/", review.remove_term, name="remove_listed_term"),
]
