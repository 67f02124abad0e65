"""Turns the bytes of a model file into text."""

import math
import re
import warnings

from mjsim._core.errors import MujocoWarning

# An unfinished comment runs to the end, which keeps every search linear.
COMMENT_PATTERN = r"<!--.*?(?:-->|\Z)"

_UNICODE = ("utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
_WESTERN = ("cp1252", "latin_1")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")


def decode(content: bytes, name: str) -> str:
    """Reads Unicode whatever the file declares, then what it declares, then Windows-1252."""
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import any_specified_encoding

    stated = (*_UNICODE, any_specified_encoding(content) or "utf_8")
    encodings = [*stated, *_WESTERN]
    # The library's scores are made for prose, and garble the few names of a model. So it is asked
    # for every reading that fits, and the first of ours that holds a tag is taken.
    readings = from_bytes(
        content,
        cp_isolation=encodings,
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
    )
    _, rank, text = min(
        (not re.search("<[a-zA-Z]", str(reading)), encodings.index(encoding), str(reading))
        for reading in readings
        for encoding in reading.could_be_from_charset
    )
    if rank >= len(stated) and not re.sub(COMMENT_PATTERN, "", text, flags=re.DOTALL).isascii():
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
    plain = content.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n")
    return plain == text.encode() and not _DECLARATION.search(text.lstrip(), 1)
