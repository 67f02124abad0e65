"""Humanoid and HumanoidStandup: run without falling, or get up from the floor."""

from math import inf

from mjsim.envs._builtin.gym.entry import Entry, health, locomotion, observed, side_view

_BODY = observed("cinert", "cvel", "qfrc_actuator", "cfrc_ext")

TASKS = {
    "Humanoid": Entry(
        "humanoid.xml",
        5,
        side_view(2, 4),
        {
            **locomotion(1.25, 0.1, 0.01),
            **health(5.0, (1.0, 2.0)),
            **_BODY,
            "contact_cost_weight": 5e-7,
            "contact_cost_range": (-inf, 10),
        },
        outputs=("xipos",),
    ),
    "HumanoidStandup": Entry(
        "humanoidstandup.xml",
        5,
        side_view(0.8925, 4),
        {
            **locomotion(None, 0.1, 0.01),
            **_BODY,
            "uph_cost_weight": 1.0,
            "impact_cost_weight": 5e-7,
            "impact_cost_range": (-inf, 10),
        },
    ),
}
