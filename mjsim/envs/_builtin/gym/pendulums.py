"""InvertedPendulum and InvertedDoublePendulum: keep poles upright on a cart."""

from mjsim.envs._builtin.gym.entry import Entry

TASKS = {
    "InvertedDoublePendulum": Entry(
        "inverted_double_pendulum.xml", 5, {}, {"healthy_reward": 10.0, "reset_noise_scale": 0.1}
    ),
    "InvertedPendulum": Entry(
        "inverted_pendulum.xml", 2, {"distance": 2.04}, {"reset_noise_scale": 0.01}
    ),
}
