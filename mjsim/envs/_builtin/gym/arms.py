"""Reacher and Pusher: bring a fingertip, or a cylinder, to a goal."""

from mjsim.envs._builtin.gym.entry import Entry

TASKS = {
    "Pusher": Entry(
        "pusher_v5.xml",
        5,
        {"distance": 4},
        {"reward_near_weight": 0.5, "reward_dist_weight": 1.0, "reward_control_weight": 0.1},
    ),
    "Reacher": Entry(
        "reacher.xml", 2, {}, {"reward_dist_weight": 1.0, "reward_control_weight": 1.0}
    ),
}
