"""Runs `inherit.py` in a new interpreter, and then the `sitecustomize` that this one hides.

Any Python that the program starts imports this file, so it is written for 2.7 too.
"""

import importlib
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def _inherit():  # type: () -> None
    from importlib import util

    path = os.path.join(os.path.dirname(_FOLDER), "inherit.py")
    spec = util.spec_from_file_location("inherit", path)
    assert spec and spec.loader
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.start()


def _run_the_hidden_one():  # type: () -> None
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if str(error).replace("'", "") != "No module named sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
    if sys.hexversion >= 0x03070000:  # MuJoCo has no wheel for an older one
        _inherit()
    _run_the_hidden_one()
