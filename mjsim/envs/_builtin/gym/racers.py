"""HalfCheetah and Swimmer: go forward, with no way to fall."""

from mjsim.envs._builtin.gym.entry import Entry, locomotion

TASKS = {
    "HalfCheetah": Entry("half_cheetah.xml", 5, {"distance": 4}, locomotion(1.0, 0.1, 0.1)),
    "Swimmer": Entry("swimmer.xml", 4, {}, locomotion(1.0, 1e-4, 0.1)),
}
