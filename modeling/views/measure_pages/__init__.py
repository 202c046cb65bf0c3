"""The pages that describe a cohort without a classifier: differences, visits, norms and Table 1."""
