"""Turns the bytes of a model file into text."""

import codecs
import json
import math
import re
import warnings

from mjsim._core.errors import MujocoWarning

# An unfinished comment runs to the end, which keeps every search linear.
COMMENT_PATTERN = r"<!--.*?(?:-->|\Z)"

_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")


def decode(content: bytes, name: str) -> str:
    """Reads Unicode whatever the file declares, then what it declares, then Windows-1252."""
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import any_specified_encoding

    unicode = json.detect_encoding(content).replace("-sig", "")
    declared = any_specified_encoding(content) or "utf"
    legacy = "cp1252" if declared.startswith("utf") else declared
    # The library's scores are made for prose, and would take a UTF-8 model that names "€uro" for
    # Windows-1252. With nothing to score, it prefers Unicode, and Latin-1 last.
    reading = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=[unicode, legacy, "latin_1"],
        preemptive_behaviour=False,
    ).best()
    text = str(reading)
    is_guess = reading and not (reading.encoding[:3] == "utf" or reading.encoding == declared)
    if is_guess and not re.sub(COMMENT_PATTERN, "", text, flags=re.DOTALL).isascii():
        warnings.warn(
            f"{name} is not UTF-8. It was read as Windows-1252; save it as UTF-8 if names look "
            "wrong.",
            MujocoWarning,
            stacklevel=1,
        )
    return text


def with_plain_lines(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def without_declarations(text: str) -> str:
    """MuJoCo refuses one that follows a comment. The line numbers stay."""
    return _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)


def mujoco_reads_alike(content: bytes, text: str) -> bool:
    """Says whether MuJoCo takes these bytes as they are, for this text with these lines."""
    plain = re.sub(b"^" + codecs.BOM_UTF8, b"", content).replace(b"\r\n", b"\n")
    return plain == text.encode() and not _DECLARATION.search(text.lstrip(), 1)
