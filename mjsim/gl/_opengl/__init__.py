"""The back end that draws with MuJoCo's own OpenGL renderer."""
