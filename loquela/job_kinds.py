"""Every kind of background job. The keys are stored in the job table."""

from jobs.kinds import Kind, Queue

KINDS = {
    "import": Kind("Import", Queue.SHORT, "studies.tasks.run_import", undo="studies.tasks.discard_import"),
    "redact": Kind("Redaction", Queue.SHORT, "studies.tasks.redact_samples"),
    "relist": Kind("Applying the redaction lists", Queue.SHORT, "studies.tasks.apply_lists"),
    "transcribe": Kind(
        "Transcription",
        Queue.LONG,
        "studies.transcription.tasks.transcribe",
        undo="studies.transcription.tasks.note_stop",
    ),
    "extract": Kind("Measuring samples", Queue.LONG, "features.tasks.extract"),
    "measure": Kind("Measures", Queue.LONG, "features.tasks.measure"),
    "run": Kind("Analysis", Queue.LONG, "modeling.tasks.evaluate_run", undo="modeling.tasks.discard_run"),
    "folds": Kind("Folds", Queue.LONG, "modeling.tasks.score_folds"),
    "check": Kind("Check of a run", Queue.LONG, "modeling.tasks.run_check"),
    "trials": Kind("Trials of a check", Queue.LONG, "modeling.tasks.run_trials"),
    "predict": Kind("Prediction", Queue.LONG, "modeling.tasks.predict"),
    "model": Kind("Model file", Queue.LONG, "modeling.bundles.model_files.writing.write"),
    "validate": Kind("Model or protocol from elsewhere", Queue.LONG, "modeling.bundles.sites.validations.run"),
}
