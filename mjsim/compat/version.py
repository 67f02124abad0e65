"""The release of mujoco-py whose API this is. Clients compare it to choose their code paths."""

__version__ = "2.1.2.14"


def get_version() -> str:
    return __version__
