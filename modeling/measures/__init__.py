"""Single measures compared across groups, sites and visits, without a classifier."""
