"""Programs that call mjr_* themselves, accelerated and without any OpenGL, beside Mesa."""

import direct_calls
import pytest
import random_calls
import stacks
from likeness import judge
from support import quick_if


@pytest.mark.parametrize(
    "environment", quick_if(lambda name: name is None, [None, "robosuite-1.4", "robosuite-1.5"])
)
def test_every_program_draws_what_it_did_with_opengl(environment, subtests):
    sides = [stacks.results_of([direct_calls.__file__], environment, a) for a in (True, False)]
    for program in direct_calls.PROGRAMS:
        with subtests.test(program.__name__):
            ours, theirs = (stacks.arrays(side[program.__name__]) for side in sides)
            assert min(judge(ours, theirs), default=99) >= 42


@pytest.mark.parametrize(
    "case",
    quick_if(
        lambda case: case[1] == 0,
        [(None, 0, 4), (None, 4, 40), ("robosuite-1.4", 40, 48), ("robosuite-1.5", 48, 56)],
    ),
    ids=str,
)
def test_random_calls_and_edits_draw_what_they_do_with_opengl(case, subtests):
    environment, first, end = case
    program = [random_calls.__file__, first, end]
    sides = [stacks.results_of(program, environment, a) for a in (True, False)]
    for seed in range(first, end):
        with subtests.test(seed=seed):
            judge(*(stacks.arrays(side[seed]) for side in sides))
