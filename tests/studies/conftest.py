import pytest


@pytest.fixture
def quick_redaction(monkeypatch):
    """Without the language model, for tests that ask nothing of it. Known names are still replaced."""
    monkeypatch.setattr("studies.redaction.detect.find", lambda texts, _: [[] for _ in texts])
