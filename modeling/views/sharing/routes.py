from django.urls import path

from modeling.views import predictions
from modeling.views.sharing import downloads, feature_tables, index, model_files, pools, protocols

urlpatterns = [
    path("measures/download/", downloads.index, name="downloads"),
    path("measures/download/ids/", downloads.ids, name="download_ids"),
    path("imports/features/", feature_tables.index, name="feature_tables"),
    path("imports/features/<int:pk>/remove/", feature_tables.remove, name="remove_feature_table"),
    path("runs/predictions/<int:pk>/download/", predictions.download, name="download_predictions"),
    path("runs/sharing/", index.index, name="sharing"),
    path("runs/<int:pk>/model/", model_files.new, name="new_model_file"),
    path("runs/models/<int:pk>/", model_files.detail, name="model_file"),
    path("runs/protocols/new/", protocols.new, name="new_protocol"),
    path("runs/protocols/", protocols.receive, name="receive_protocol"),
    path("runs/protocols/<int:pk>/", protocols.received, name="received_protocol"),
    path("runs/validations/<int:pk>/", protocols.validation, name="validation"),
    path("runs/validations/<int:pk>/summary/", protocols.summary, name="download_summary"),
    path("runs/validations/<int:pk>/scores/", protocols.scores, name="download_validation_scores"),
    path("runs/pools/", pools.add, name="new_pool"),
    path("runs/pools/<int:pk>/", pools.detail, name="pool"),
    path("runs/pools/<int:pk>/report/", pools.report, name="pool_report"),
]
