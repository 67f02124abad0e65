"""The back end that needs no OpenGL."""
