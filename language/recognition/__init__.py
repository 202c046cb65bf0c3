"""From sound to timed words with speakers: the weights, voice detection, Whisper, and telling voices apart."""
