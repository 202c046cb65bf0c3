"""Signal processing within one sentence: pitch, formants, syllables and the glottal flow."""
