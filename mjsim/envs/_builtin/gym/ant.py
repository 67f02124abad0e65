"""Ant: run on four legs without tipping over."""

from mjsim.envs._builtin.gym.entry import Entry, health, locomotion, observed

TASKS = {
    "Ant": Entry(
        "ant.xml",
        5,
        {"distance": 4},
        {
            **locomotion(1.0, 0.5, 0.1),
            **health(1.0, (0.2, 1.0)),
            **observed("cfrc_ext"),
            "contact_cost_weight": 5e-4,
            "contact_force_range": (-1, 1),
            "main_body": 1,
        },
        outputs=("xpos",),
    ),
}
