"""What a notebook shows of a sim, a batch or an environment: a picture and a short summary."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable, Mapping
from typing import Any, Dict

import numpy as np
from numpy.typing import NDArray

from mjsim._core.errors import MujocoException
from mjsim.gl._video import grid, images

SIZE = 320, 240  # of a lone picture; those of a grid have half of that
MAX_PICTURES = 16
_MAX_CHARS = 300  # of a line

Facts = Dict[str, object]


def _text(value: object) -> str:
    text = str(value)
    text = text if len(text) <= _MAX_CHARS else f"{text[:_MAX_CHARS]}..."
    return html.escape(text)


def _card(owner: object, facts: Facts, look: Callable[[Facts], NDArray[np.uint8]]) -> str:
    """`look` adds facts and returns the picture. If it cannot, the reason takes its place."""
    try:
        encoded = base64.b64encode(images.png(look(facts))).decode()
        picture = f'<img alt="The current state" src="data:image/png;base64,{encoded}">'
    except (RuntimeError, ValueError, MujocoException) as error:
        picture, facts["No picture"] = "", error
    rows = "".join(
        f'<tr><th>{_text(name)}</th><td style="text-align:left">{_text(value)}</td></tr>'
        for name, value in facts.items()
    )
    # The two classes keep MathJax from reading dollar signs in names as formulas.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        'style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
        f"{picture}<table><caption>{_text(type(owner).__name__)}</caption>{rows}</table></div>"
    )


def _model_facts(model: Any) -> Facts:
    facts: Facts = {
        "Model": model.names.partition(b"\0")[0].decode(errors="replace"),
        "Sizes": f"nq {model.nq}, nv {model.nv}, nu {model.nu}, ngeom {model.ngeom}",
    }
    if model.ncam:
        facts["Cameras"] = ", ".join(model.camera(i).name or str(i) for i in range(model.ncam))
    return facts


def sim_html(sim: Any) -> str:
    def look(facts: Facts) -> NDArray[np.uint8]:
        if sim.model is not None:
            facts.update(_model_facts(sim.model), Time=f"{sim.data.time:.6g} s")
        return sim._preview(*SIZE)

    return _card(sim, {}, look)


def batch_html(owner: Any, first: Mapping[str, object] | None = None) -> str:
    """`owner` is a batch or an environment, and `first` heads the summary."""
    source = owner._video_source()
    batch = source.batch

    def look(facts: Facts) -> NDArray[np.uint8]:
        count, shown = len(batch), min(len(batch), MAX_PICTURES)
        facts.update(_model_facts(batch.model))
        facts["Simulations"] = f"{count:,}" + (f", the first {shown} shown" * (shown < count))
        if len(batch.models) > 1:
            facts["Variants"] = f"{len(batch.models):,}"
        if (variants := len(np.unique(batch.variant))) > 1:
            facts["Variants in use"] = variants
        facts["Threads"] = batch.threads
        low, high = batch.time.min(), batch.time.max()
        facts["Time"] = f"{low:.6g} s" if low == high else f"{low:.6g} to {high:.6g} s"
        if failed := batch.failed.sum():
            facts["Failed"] = f"{failed:,}; see errors"
        size = SIZE if count == 1 else [side // 2 for side in SIZE]
        arguments = source.arguments(*size, source.camera_id, range(shown))
        return grid.tile(batch._preview(*size, **arguments))

    return _card(owner, dict(first or {}), look)
