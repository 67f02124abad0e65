"""Videos, screenshots, and pictures in notebooks."""
