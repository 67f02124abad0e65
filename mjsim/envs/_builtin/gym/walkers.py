"""Walker2d and Hopper: go forward in a plane without falling."""

from math import inf

from mjsim.envs._builtin.gym.entry import Entry, health, locomotion, side_view

TASKS = {
    "Hopper": Entry(
        "hopper.xml",
        4,
        side_view(1.15, 3),
        {
            **locomotion(1.0, 1e-3, 5e-3),
            **health(1.0, (0.7, inf)),
            "healthy_state_range": (-100, 100),
            "healthy_angle_range": (-0.2, 0.2),
        },
    ),
    "Walker2d": Entry(
        "walker2d_v5.xml",
        4,
        side_view(1.15, 4),
        {**locomotion(1.0, 1e-3, 5e-3), **health(1.0, (0.8, 2.0)), "healthy_angle_range": (-1, 1)},
    ),
}
