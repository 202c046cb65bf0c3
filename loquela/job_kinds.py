"""Every kind of background job. The keys are stored in the job table."""

from jobs.kinds import Kind, Queue

KINDS = {
    "import": Kind("Import", Queue.SHORT, "studies.importing.job.run", undo="studies.importing.job.discard"),
    "redact": Kind("Redaction", Queue.SHORT, "studies.redacting.run"),
    "relist": Kind("Applying the redaction lists", Queue.SHORT, "studies.redacting.relist"),
    "extract": Kind("Measuring samples", Queue.LONG, "features.tasks.extract"),
    "measure": Kind("Measures", Queue.LONG, "features.tasks.measure"),
    "run": Kind("Analysis", Queue.LONG, "modeling.tasks.run", undo="modeling.tasks.discard"),
    "folds": Kind("Folds", Queue.LONG, "modeling.tasks.folds"),
    "check": Kind("Check of a run", Queue.LONG, "modeling.checking.run"),
    "trials": Kind("Trials of a check", Queue.LONG, "modeling.checking.trials"),
    "predict": Kind("Prediction", Queue.LONG, "modeling.predicting.run"),
}
