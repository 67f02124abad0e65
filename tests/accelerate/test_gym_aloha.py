"""gym-aloha's unused cameras are skipped only where no code can see their images."""

import re

import pytest
import stacks
from support import run

pytestmark = pytest.mark.slow

PROGRAM = """
import hashlib, numpy
from gym_aloha.env import AlohaEnv, control
from gym_aloha.tasks.sim import BimanualViperXTask

seen = hashlib.sha1()

def look(*images):
    for image in images:
        assert image.shape == (480, 640, 3) and image.any()
        seen.update(image.tobytes())

def spy(owner, name, images):
    original = getattr(owner, name)
    def wrapper(*arguments, **keywords):
        result = original(*arguments, **keywords)
        look(*images(arguments, result))
        return result
    setattr(owner, name, wrapper)

env = AlohaEnv("insertion", obs_type="pixels_agent_pos")
{change}
look(env.reset(seed=0)[0]["pixels"]["top"])
observation = env.step(numpy.full(14, 0.1))[0]
look(observation["pixels"]["top"])
print(seen.hexdigest(), observation["agent_pos"].tobytes().hex())
"""
# What a program does before its reset and its step, and the frames that it then needs.
CHANGES = {
    "": 2,
    "env.reset(seed=1); look(*env._env.step(numpy.zeros(14)).observation['images'].values())": 6,
    "spy(AlohaEnv, '_format_raw_obs', lambda given, _: given[1]['images'].values())": 6,
    "spy(env, '_format_raw_obs', lambda given, _: given[0]['images'].values())": 6,
    "spy(control.Environment, 'step', lambda _, step: step.observation['images'].values())": 4,
    "spy(BimanualViperXTask, 'get_observation', lambda _, found: found['images'].values())": 6,
    "spy(env._env.physics, 'render', lambda _, image: [image])": 6,
}


def play(change, folder, *options):
    program = folder / "program.py"
    program.write_text(PROGRAM.format(change=change))
    command = stacks.interpreter("aloha"), "-m", "mjsim", "run", "--report", *options, program
    done = run(*command, cwd=folder)
    return done.stdout, int(re.search(r"mjsim drew (\d+) frames", done.stderr)[1])


@pytest.mark.parametrize("change", CHANGES)
def test_a_program_sees_the_same_from_fewer_frames(change, tmp_path):
    ours, frames = play(change, tmp_path)
    plain, all_frames = play(change, tmp_path, "--frames-only")
    assert ours == plain and frames == CHANGES[change] and all_frames >= 6
