"""From a finished run to its page, its report, its score table and the review of its errors."""
