"""Sites that keep their data: each runs a protocol or a model, and the lead site pools their summaries."""
