"""A study's pages. Each loads, authorises, calls and renders."""
