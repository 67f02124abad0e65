"""The ways in which the pictures of MuJoCo's releases differ. A look is a release's name."""

from __future__ import annotations

from mjsim._core.release import VERSION

OLDEST = "2.3.2"
COMPAT = "2.3.7"  # what stands in for the picture of mujoco-py
INSTALLED = ".".join(map(str, VERSION))

# Each switch is on from the first of its releases, and off from the second.
_SWITCHES = {
    # In mjr_render: the members of Look, in gl/_cpu/raster/look.h.
    "even_lines": ((2, 3, 2), (2, 3, 3)),
    "decor_shadows": ((2, 3, 2), (3, 0, 1)),
    "whole_repeats": ((3, 2, 0), (3, 2, 6)),
    "back_face_shadows": ((2, 3, 2), (3, 3, 0)),
    "raw_srgb": ((2, 3, 2), (3, 3, 3)),
    "sky_needs_material": ((3, 2, 0), (3, 3, 6)),
    "stale_normals": ((2, 3, 2), (3, 5, 0)),
    "projected_textures": ((2, 3, 2), (3, 12, 0)),
    "bare_ropes": ((2, 3, 2), (4, 2, 0)),
    # In mjv_updateScene, which the installed release runs: Scene undoes what differs.
    "untinted_limits": ((2, 3, 2), (3, 3, 7)),
    "flipped_principal": ((3, 0, 0), (3, 6, 0)),
}

# For each major version, the last patch of each of its minor ones.
_PATCHES = {3: (1, 6, 7, 7, 0, 0, 0, 0, 1, *[0] * 9), 4: (1, 0, 0)}
RELEASES = (
    *(f"2.3.{patch}" for patch in range(2, 8)),
    *(
        f"{major}.{minor}.{patch}"
        for major, minors in _PATCHES.items()
        for minor, last in enumerate(minors)
        for patch in range(last + 1)
    ),
)


def switches(look: str) -> dict[str, bool]:
    release = tuple(map(int, look.split(".")))
    return {name: first <= release < end for name, (first, end) in _SWITCHES.items()}


def check_look(look: str | None) -> str:
    """Returns the release whose picture is asked for."""
    if look is None:
        return INSTALLED
    if not isinstance(look, str):
        raise TypeError(f'look must name a MuJoCo release, such as "3.3.0", not {look!r}.')
    if look != INSTALLED and look not in RELEASES:
        raise ValueError(
            f"There is no look {look!r}. Name a MuJoCo release from {OLDEST} to {RELEASES[-1]} "
            f'in full, such as "3.3.0", or leave it out for the installed {INSTALLED}.'
        )
    return look
