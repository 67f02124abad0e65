"""Code is recognised by its statements, and only if its file still holds what runs."""

import runpy

from mjsim._accelerate import source

ORIGINAL = """
def scale(self, table, gain=2):
    total = 0
    for row in table[:, 0]:
        total += gain * row
    return f"{total}", table[0, 1]
"""
RESTYLED = '''
class Arm:
    def scale(self, table: list, gain: int = 2) -> tuple:
        """Scales."""
        total = 0  # so far
        for row in table[:, 0]: total += (gain * row)
        return (f'{total}', table[0, 1])
scale = Arm.scale
'''


def _function(path, text):
    path.write_text(text)
    return runpy.run_path(str(path))["scale"]


def test_a_digest_ignores_style_and_the_version_of_python(tmp_path):
    for name, text in (("a.py", ORIGINAL), ("b.py", RESTYLED)):
        assert source.digest(_function(tmp_path / name, text).__code__) == "25e17c4949cefae6"


def test_any_change_of_meaning_changes_the_digest(tmp_path):
    edits = [("", ""), ("=2", "=2.0"), ("+=", "-="), ("= 0", "= None"), ("[:, 0]", "[0, :]")]
    texts = [ORIGINAL.replace(*edit) for edit in edits]
    functions = [_function(tmp_path / f"{index}.py", text) for index, text in enumerate(texts)]
    assert len({source.digest(function.__code__) for function in functions}) == len(edits)


def test_code_that_its_file_does_not_hold_has_no_digest(tmp_path):
    edited = _function(tmp_path / "a.py", ORIGINAL.replace("+=", "-="))
    (tmp_path / "a.py").write_text(ORIGINAL)
    assert source.digest(edited.__code__) is None
    assert source.digest(eval("lambda: 0").__code__) is None
