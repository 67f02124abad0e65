"""Programs that call mjr_* themselves, accelerated and without any OpenGL, beside Mesa."""

import direct_calls
import pytest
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
