"""From a recording to a checked transcript: recognition, the choice of the participant, corrections and downloads."""
