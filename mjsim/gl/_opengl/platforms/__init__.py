"""EGL, OSMesa and GLFW: each creates an OpenGL context, makes it current and frees it."""
