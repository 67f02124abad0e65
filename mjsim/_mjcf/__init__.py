"""Loading models: decoding, includes and the places of errors, for compat too."""
