"""`language-sample`: the counts that clinicians take from CLAN and SALT. Free of Django."""
