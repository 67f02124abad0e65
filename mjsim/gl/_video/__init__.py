"""Videos and screenshots."""
