"""Configure a run, select its cohort, take its snapshot, start it, compare it and predict with it."""
