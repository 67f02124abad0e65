"""Windows: their frames, their pace, and the mouse and keys."""
