"""`python -m mjsim run`, beside plain `python`, and its report and check."""

import re
import signal

import pytest
from stacks import without_opengl
from support import TABLETOP, python, quick_if

SHOW = """
import os, sys
print(sys.argv, __name__, __spec__ and __spec__.name, sys.path, sys.flags, sorted(globals()))
print("numpy" in sys.modules, os.environ.get("MUJOCO_GL"), sys.stdin.isatty(), flush=True)
"""
ENDINGS = {
    "exception": "def fail():\n    raise KeyError('why')\nfail()",
    "code": "sys.exit(7)",
    "message": "sys.exit('because')",
    "abrupt": "os._exit(3)",
    "signal": "os.kill(os.getpid(), 15)",
    "interrupt": "raise KeyboardInterrupt",
    "syntax": "1 +",
}
FRAMES = f"""
import os, mujoco, mjsim
from dm_control.mujoco import Physics

physics = Physics.from_xml_path({str(TABLETOP)!r})
physics.model.vis.quality.shadowsize = 1024
renderer = mujoco.Renderer(physics.model.ptr, 48, 64)
renderer.update_scene(physics.data.ptr, "front")
for _ in range(3):
    renderer.render()
if os.fork() == 0:
    renderer.render()
    physics.render(60, 80, "wrist")
    os._exit(0)
os.wait()
print("done")
"""


def outcome(*arguments, **options):
    done = python(*arguments, status=None, **options)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("ending", quick_if(lambda name: name in ("exception", "code"), ENDINGS))
def test_a_script_runs_as_under_python(ending, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SHOW + ENDINGS[ending])
    program = script, "--report", "-h", "--", "two words"
    status, output, errors = outcome("-O", *program)
    assert outcome("-O", "-m", "mjsim", "run", *program) == (status, output, errors)
    reported = outcome("-Om", "mjsim", "run", "--report", *program)
    assert reported == (status, output, errors + "mjsim drew 0 frames.\n")


def test_modules_and_code_run_as_under_python(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/__main__.py").write_text(SHOW)
    for program in (("-m", "package", "--check"), ("-c", SHOW, "x"), ("missing.py",)):
        plain = outcome(*program, cwd=tmp_path)
        assert outcome("-m", "mjsim", "run", *program, cwd=tmp_path) == plain


def test_mistakes_are_named():
    for words, message in [
        (("run",), "needs a program"),
        (("run", "--repotr", "x.py"), "--repotr"),
        (("run", "-I", "x.py"), "-E, -I and -S"),
    ]:
        status, _, errors = outcome("-m", "mjsim", *words)
        assert status and message in errors


def test_a_signal_to_the_command_reaches_the_program():
    code = """if True:
    import os, signal, sys, time
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))
    os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(60)
    """
    status, _, errors = outcome("-m", "mjsim", "run", "--report", "-c", code)
    assert status == 5 != -signal.SIGTERM and "mjsim drew" in errors


def test_the_report_and_the_check_cover_each_front_end_and_worker(tmp_path):
    done = python(
        "-m", "mjsim", "run", "--check", "-c", FRAMES, MUJOCO_GL="osmesa", TMPDIR=tmp_path
    )
    report, check = done.stderr.split("Check against OpenGL on osmesa")
    assert done.stdout == "done\n" and report.startswith("mjsim drew 5 frames.")
    assert re.search(r"mujoco.Renderer +4 +[\d.]+ +[\d.]+ +2\n", report)
    assert re.search(r"dm_control +1 +[\d.]+ +[\d.]+ +1\n", report)
    rows = re.findall(r"(\S+) +(\d+) +(\d+x\d+) +([\d.]+) dB +[\d.]+ +[\d.]+", check)
    assert [row[:3] for row in rows] == [
        ("dm_control", "1", "80x60"),
        ("mujoco.Renderer", "1", "64x48"),
        ("mujoco.Renderer", "3", "64x48"),
    ]
    assert all(35 < float(row[3]) < 70 for row in rows) and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_check_says_so_where_there_is_no_opengl(tmp_path):
    done = python("-m", "mjsim", "run", "--check", "-c", FRAMES, **without_opengl(tmp_path))
    assert "mjsim drew 5 frames." in done.stderr and "no OpenGL works here" in done.stderr
