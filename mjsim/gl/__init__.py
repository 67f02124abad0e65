"""All rendering: the CPU renderer and the OpenGL contexts."""
