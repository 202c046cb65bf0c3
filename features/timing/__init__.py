"""`timing`: pauses, rates and turn-taking, from the times in a transcript or from the sound. Free of Django."""
