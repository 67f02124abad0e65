"""Draws the samples of `run --check` with OpenGL, in a process whose MUJOCO_GL names a platform.

The same calls are then made accelerated, for mjsim's time and for its picture without a look.
"""

from __future__ import annotations

import itertools
import json
import pickle
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

import mjsim
from mjsim._accelerate import snapshots
from mjsim._accelerate.check import Sample
from mjsim._accelerate.findings import GAIN, NO_OPENGL, Finding
from mjsim._core import looks
from mjsim.gl._video.images import png

_UPLOADS = {
    "texture": mujoco.mjr_uploadTexture,
    "mesh": mujoco.mjr_uploadMesh,
    "height field": mujoco.mjr_uploadHField,
}


def _draw(samples: list[Sample]) -> Iterator[tuple[NDArray[np.uint8], float]]:
    """Yields the picture and the milliseconds of each of one context's samples."""
    model = snapshots.load(samples[0].model)
    shapes = [sample.picture.shape for sample in samples]
    model.vis.global_.offheight, model.vis.global_.offwidth, _ = np.max(shapes, axis=0).tolist()
    if not samples[0].multisample:
        model.vis.quality.offsamples = 0
    con = mujoco.MjrContext(model, samples[0].font_scale)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, con)
    for sample in samples:
        sources = {id(None): model}
        for upload in sample.uploads:
            if upload.model and id(upload.model) not in sources:
                sources[id(upload.model)] = snapshots.load(upload.model)
            source = sources[id(upload.model)]
            for name, span in upload.rows.items():
                getattr(source, name)[span] = upload.values[name]
            _UPLOADS[upload.kind](source, con, upload.number)
        if sample.font_scale != con.fontScale:
            mujoco.mjr_changeFont(sample.font_scale, con)
        snapshots.fill(con, sample.context)
        scene = mujoco.MjvScene(model, len(sample.scene["geoms"]) + 1)
        snapshots.fill(scene, {**sample.scene, "maxgeom": None})
        picture = np.empty_like(sample.picture)
        viewport = mujoco.MjrRect(0, 0, picture.shape[1], picture.shape[0])
        # A context's first frame also prepares assets or shaders.
        for _ in range(2 if sample is samples[0] or sample.uploads else 1):
            start = time.perf_counter()
            mujoco.mjr_render(viewport, scene, con)
            mujoco.mjr_readPixels(picture, None, viewport, con)
        yield picture[::-1], 1e3 * (time.perf_counter() - start)
    con.free()


def _psnr(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> float:
    error = np.mean((first.astype(np.float64) - second) ** 2)
    return float(10 * np.log10(255**2 / error)) if error else np.inf


def _require_opengl() -> Any:
    try:
        surface = mujoco.GLContext(64, 64)
        surface.make_current()
        mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100).free()
    except Exception:  # each platform fails in its own ways
        sys.exit(NO_OPENGL)
    return surface


def main(output: str, *files: str) -> None:
    """Writes the findings to `output`, and the worst pair of pictures beside it."""
    surface = _require_opengl()
    samples: list[Sample] = [pickle.loads(Path(file).read_bytes()) for file in files]
    samples.sort(key=lambda sample: (sample.multisample, sample.order))
    contexts = itertools.groupby(samples, lambda sample: (sample.multisample, sample.order[:2]))
    groups = [list(group) for _, group in contexts]
    references = [drawn for group in groups for drawn in _draw(group)]
    surface.free()
    mjsim.accelerate(looks.INSTALLED)
    again = [drawn for group in groups for drawn in _draw(group)]

    findings, pairs = [], []
    for sample, (theirs, their_ms), (redrawn, our_ms) in zip(samples, references, again):
        has_look = looks.switches(sample.look) != looks.switches(looks.INSTALLED)
        ours = redrawn if has_look else sample.picture
        pairs.append((ours, theirs))
        findings.append(
            Finding(
                frontend=sample.frontend,
                camera=sample.camera,
                size=f"{ours.shape[1]}x{ours.shape[0]}",
                frame=sample.frame,
                psnr=_psnr(ours, theirs),
                our_ms=our_ms,
                their_ms=their_ms,
                release=looks.INSTALLED,
                look=sample.look,
                look_psnr=_psnr(sample.picture, theirs) if has_look else None,
            )
        )
    ours, theirs = pairs[int(np.argmin([finding.psnr for finding in findings]))]
    difference = np.minimum(GAIN * np.abs(ours.astype(int) - theirs), 255).astype(np.uint8)
    Path(output).with_suffix(".png").write_bytes(png(np.hstack([ours, theirs, difference])))
    Path(output).write_text(json.dumps(findings))
