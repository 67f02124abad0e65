"""`mjsim run` beside plain `python`: its command line, its process, and its report."""

import ast
import os
import re
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from support import ROOT, TABLETOP, environment, python, python_path, run

from mjsim._accelerate import startup

RUN = "-m", "mjsim", "run"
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
import os, time, mujoco, mjsim
from dm_control.mujoco import Physics

physics = Physics.from_xml_path({str(TABLETOP)!r})
renderer = mujoco.Renderer(physics.model.ptr, 48, 64)
renderer.update_scene(physics.data.ptr, "front")
for _ in range(3):
    renderer.render()
if os.fork() == 0:
    renderer.render()
    physics.render(60, 80, "wrist", scene_callback=lambda *_: time.sleep(0.3))
    os._exit(0)
os.wait()
print("done")
"""
WAITS = """
import os, signal, sys
count = []
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: count.append(print("signal", flush=True)))
print(os.getpid(), flush=True)
sys.stdin.read()
sys.exit(len(count))
"""


def outcome(*arguments, **options):
    done = python(*arguments, status=None, **options)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("ending", ENDINGS)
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
    for program in [
        ("-m", "package", "--check"),
        ("-BWignore", "-X", "utf8", "-umpackage", "-E"),
        ("-c", SHOW, "x"),
        ("package", "-I"),
        ("missing.py",),
    ]:
        plain = outcome(*program, cwd=tmp_path)
        assert outcome("-m", "mjsim", "run", *program, cwd=tmp_path) == plain


def script(folder, name, text):
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    return folder / name


@pytest.mark.parametrize(
    "start",
    [
        f"#!{sys.executable}",
        f"#!{sys.executable} -O",
        f"#!/bin/sh\n'''exec' \"{sys.executable}\" \"$0\" \"$@\"\n' '''",
        "#!/usr/bin/env python3",
    ],
    ids=["plain", "option", "shell", "env"],
)
def test_a_command_on_the_path_runs_as_from_a_shell(start, tmp_path):
    script(tmp_path, "my-eval", f"{start}\n{SHOW}\nprint(os.environ.get('MJSIM_ACCELERATE'))")
    (tmp_path / "work/my-eval").mkdir(parents=True)  # a folder of that name is no program
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent)])
    options = {"cwd": tmp_path / "work", "PATH": path, "PYTHONPATH": python_path()}
    plain = run("my-eval", "--look", "-h", **options).stdout
    ours = run(sys.executable, *RUN, "my-eval", "--look", "-h", **options).stdout
    assert ours == plain.removesuffix("None\n") + f"{sys.prefix}\n"


def test_the_command_starts_the_program_without_loading_mujoco(tmp_path):
    entry = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["mjsim"]
    module, function = entry.split(":")
    code = f"#!{sys.executable}\nfrom {module} import {function}\nraise SystemExit({function}())"
    options = {"PYTHONPATH": python_path(), "PYTHONPROFILEIMPORTTIME": 1}
    for launcher in ([script(tmp_path, "mjsim", code), "run"], [sys.executable, *RUN]):
        done = run(*launcher, "--report", "python", "-c", "print(1)", **options)
        assert done.stdout == "1\n" and "mjsim._program" in done.stderr
        assert "numpy" not in done.stderr and "mujoco" not in done.stderr


def test_run_within_run():
    code = "import os; print(os.environ['PYTHONPATH'].count('startup'))"
    assert python(*RUN, *RUN, "-c", code).stdout == "1\n"


def test_mistakes_are_named(tmp_path):
    script(tmp_path, "isolated", f"#!{sys.executable} -sE\n")
    script(tmp_path, "shell", "#!/bin/sh\n")
    for words, message in [
        ((), "needs a program"),
        (("-u", "-m"), "-m needs a value"),
        (("--repotr", "x.py"), "--repotr"),
        (("--min-psnr", "nan", "x.py"), "number of decibels"),
        (("--look", "3.2", "x.py"), "no look '3.2'"),
        (("-I", "x.py"), "Leave -I out"),
        (("-u", "-E", "x.py"), "Leave -E out"),
        (("-Werror", "-uSc", "pass"), "Leave -S out"),
        (("isolated",), "Leave -E out"),
        (("shell",), "not a Python command"),
        (("lerobot-evla",), "no such command on PATH"),
    ]:
        status, _, errors = outcome(*RUN, *words, PATH=tmp_path)
        assert status and message in errors and "Traceback" not in errors


@pytest.fixture
def waiting(tmp_path):
    """A program under `--check` that counts its signals until its input ends."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    variables = environment(PYTHONPATH=python_path(), TMPDIR=tmp_path)
    command = [sys.executable, *RUN, "--check", "-c", WAITS]
    with subprocess.Popen(command, env=variables, text=True, process_group=0, **pipes) as process:
        assert int(process.stdout.readline()) == process.pid and list(tmp_path.iterdir())
        yield process
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_arrives_once(waiting, send, number):
    send(waiting.pid, number)
    assert waiting.stdout.readline() == "signal\n"
    time.sleep(0.05)  # for a second one
    _, errors = waiting.communicate(timeout=60)
    assert waiting.returncode == 1 and errors.startswith("mjsim drew 0 frames.")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_killed_program_gets_its_report_and_leaves_nothing(waiting, send):
    send(waiting.pid, signal.SIGKILL)
    assert waiting.stderr.read().startswith("mjsim drew 0 frames.")
    assert waiting.wait() == -signal.SIGKILL


def test_the_program_has_no_child_and_no_file_of_the_reporters():
    code = "import os; print(os.listdir('/proc/self/fd')); os.wait()"
    status, output, errors = outcome("-c", code)
    reported = outcome(*RUN, "--report", "-c", code)
    assert reported == (status, output, errors + "mjsim drew 0 frames.\n")


@pytest.mark.parametrize(
    ("ending", "status"),
    [("pass", 1), ("sys.exit(0)", 1), ("os._exit(0)", 1), ("sys.exit(7)", 7), ("os._exit(3)", 3)],
)
def test_a_failed_check_replaces_only_a_successful_exit_code(ending, status):
    worker = "assert not os.wait()[1] if os.fork() else sys.exit()"
    code = f"import os, sys; {worker}; {ending}"
    errors = python(*RUN, "--min-psnr", 30, "-c", code, status=status).stderr
    assert errors.splitlines() == [
        "mjsim drew 0 frames.",
        "Check: there was no colour frame to compare.",
        "--min-psnr 30 failed, because the check is incomplete.",
    ]


def test_the_report_covers_each_front_end_and_worker_and_their_whole_calls():
    done = python(*RUN, "--report", "-c", FRAMES)
    assert done.stdout == "done\n" and done.stderr.startswith("mjsim drew 5 frames.")
    assert re.search(r"mujoco.Renderer +4 +[\d.]+ +[\d.]+ +2\n", done.stderr)
    assert float(re.search(r"dm_control +1 +([\d.]+) +[\d.]+ +1\n", done.stderr)[1]) >= 0.3
    assert re.search(r"dm_control +applied +Physics.render keeps", done.stderr)
    assert "not applied" not in done.stderr


@pytest.mark.slow
def test_the_report_names_a_patch_that_was_not_applied():
    code = """if True:
    from dm_control.mujoco import Physics
    from gymnasium.envs.mujoco.mujoco_rendering import OffScreenViewer
    Physics.render = OffScreenViewer.render = lambda self, something_new: None
    import mjsim
    mjsim.accelerate()
    """
    code = f"import os, sys; os.execv(sys.executable, [sys.executable, '-c', {code!r}])"
    code = f"import os; os.environ['MJSIM_ACCELERATE'] = '0'; {code}"
    errors = python(*RUN, "--report", "-c", code, MUJOCO_GL="osmesa").stderr
    assert re.findall(r"(\S+) +not applied", errors) == ["Gymnasium", "dm_control"]


def test_the_sitecustomize_has_no_syntax_that_python_2_or_3_6_lacks():
    text = Path(startup.__file__).with_name("sitecustomize.py").read_text()
    for node in ast.walk(ast.parse(text, feature_version=(3, 4))):
        assert not isinstance(node, ast.JoinedStr | ast.Starred | ast.Nonlocal)
        assert not any(getattr(node, part, None) for part in ("annotation", "returns", "cause"))
        assert getattr(node, "module", None) != "__future__"
