"""What leaves the installation: bundles, tables of measures, model files, protocols and sites' summaries."""
