"""Runs the examples and benchmarks as a user does."""

from support import ROOT, python


def run(script, *arguments, **options):
    """Returns all that the script printed."""
    done = python(ROOT / script, *arguments, timeout=900, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr
