"""Windows: their frames, their pace, and the mouse and keys."""

from mjsim._stored.moves import moved_names

__getattr__ = moved_names(__name__)
