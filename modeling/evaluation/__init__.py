"""The engine: make the folds, score each one, and summarise them. Every method runs through this. Free of Django."""
