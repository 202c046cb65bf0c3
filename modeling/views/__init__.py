"""The pages of runs and measures. Each loads, authorises, calls and renders."""
