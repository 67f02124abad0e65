"""Compiled models are reused and shared, and no program can tell."""

import re
from pathlib import Path

import pytest
import stacks
from support import python, quick_if

HERE = Path(__file__).parent
RUN = "-m", "mjsim", "run"
RELEASES = [None, "mujoco-2.3.2", "libero-3.8", "robosuite-1.5"]


def case(name, folder, *options, **variables):
    return python(*RUN, *options, HERE / "sharing_cases.py", name, cwd=folder, **variables)


@pytest.mark.parametrize("environment", quick_if(lambda name: name is None, RELEASES))
def test_a_program_sees_what_it_does_without_mjsim(environment, subtests):
    program = [HERE / "compiling_cases.py"]
    ours, plain = (stacks.results_of(program, environment, side) for side in (True, False))
    assert ours.pop("stored") >= 8 and plain.pop("stored") == 0
    for name in plain:
        with subtests.test(name):
            assert ours[name] == plain[name]


def test_a_context_sees_the_edits_of_a_reused_model_and_the_report_counts_reuses(tmp_path):
    ours, plain = (case("edits", tmp_path, "--report", *more) for more in ([], ["--frames-only"]))
    assert ours.stdout == plain.stdout
    assert re.search(r"Models:\n +1 compiled\n +6 reused\n", ours.stderr)
    assert "reused" not in plain.stderr
    for done in (ours, plain):
        seconds = dict(re.findall(r"  (\w[\w ]*\w) +([\d.]+) s", done.stderr))
        assert list(seconds) == ["frames", "physics", "controllers", "compiles", "the rest"]
        assert float(seconds["frames"]) > 0 < float(seconds["compiles"])


@pytest.mark.slow
def test_workers_hold_one_copy_and_outlive_the_one_that_made_it(tmp_path):
    case("workers", tmp_path)


@pytest.mark.slow
def test_a_program_runs_the_same_without_room_or_after_closing_our_descriptors(tmp_path):
    plain = case("without_room", tmp_path, "--frames-only").stdout
    assert plain.count("(") == 1
    assert case("without_room", tmp_path).stdout == plain
    assert case("closed_descriptors", tmp_path).stdout == plain


@pytest.mark.slow
def test_the_oldest_model_goes_first(tmp_path):
    case("limit", tmp_path, MJSIM_MODEL_CACHE_MB=4)


@pytest.mark.slow
def test_a_file_with_the_same_content_is_the_same_file(tmp_path):
    assert re.search(r" 1 compiled\n +1 reused\n", case("linked", tmp_path, "--report").stderr)


@pytest.mark.slow
def test_models_that_never_recur_are_soon_not_stored(tmp_path):
    case("never_the_same", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("stack", stacks.REACH[-2:], ids=lambda stack: stack.environment)
def test_libero_has_the_same_states_and_pictures_after_each_reset(stack):
    ours, plain = (stacks.play(stack, 3, 2, True, more) for more in ((), ("--frames-only",)))
    assert len(ours) == len(plain) == 9
    for one, other in zip(ours, plain, strict=True):
        assert one.state == other.state
        assert all((one.pictures[key] == other.pictures[key]).all() for key in other.pictures)


@pytest.mark.slow
def test_a_loader_that_the_program_has_replaced_is_left_alone():
    code = """if True:
    import mujoco
    official = mujoco.MjModel.from_xml_string
    mujoco.MjModel.from_xml_string = lambda text: print("mine") or official(text)
    import mjsim
    mjsim.accelerate()
    print("start", *(mujoco.MjModel.from_xml_string("<mujoco/>").nbody for _ in range(3)))
    """
    assert python("-c", code).stdout.endswith("mine\nmine\nmine\nstart 1 1 1\n")


@pytest.mark.slow
def test_settings_are_inherited_and_bad_ones_refused():
    show = "import mjsim; mjsim.accelerate(); print(tuple(mjsim._accelerate.settings.current))"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {show!r}])"
    assert python(*RUN, "--threads", 3, "--frames-only", "-c", parent).stdout == "(None, 3, True)\n"
    for options, variables, words in [
        (["--threads", "0"], {}, "threads must be from 1 to 256"),
        ([], {"MJSIM_THREADS": "many"}, "MJSIM_THREADS must be"),
        ([], {"MJSIM_FRAMES_ONLY": "yes"}, "MJSIM_FRAMES_ONLY must be"),
        ([], {"MJSIM_MODEL_CACHE_MB": "-1"}, "MJSIM_MODEL_CACHE_MB must be"),
    ]:
        assert words in python(*RUN, *options, "-c", "1", status=1, **variables).stderr
