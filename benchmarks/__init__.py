"""Speed and coverage measurements. Run each as `python -m benchmarks.<name>`; docs/benchmarks.md holds the results."""
