"""The pages for downloads, feature tables, model files, protocols and pooled summaries."""
