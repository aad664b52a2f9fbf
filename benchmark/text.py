"""Reading text as people save it, and showing it back to them safely."""

import codecs
import re
from pathlib import Path

from benchmark.errors import InputError

MAX_TEXT_BYTES = 1 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A file that a user wrote, in UTF-8, UTF-16 or UTF-32, with its line ends made LF."""
    try:
        with path.open("rb") as source:
            data = source.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit:,} bytes. Is it the right file?")
    return decode_text(data, path)


def decode_text(data: bytes, name: object) -> str:
    """As `read_text`, for bytes from elsewhere. `name` goes into the error."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: this is not UTF-8 text. Save it as UTF-8.") from error
    return re.sub(r"\r\n?", "\n", text)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark shows as a NUL beside the first character.
    if data[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if data[:1] == b"\0" else "utf-8-sig"


def printable(text: str) -> str:
    """Text without the control codes that would drive a terminal, or unpaired surrogates."""
    return _ESCAPES.sub("", text).encode(errors="replace").decode()


def tail(output: bytes | str, lines: int = 15) -> str:
    """The end of a program's output, indented to sit inside a message."""
    text = output.decode(errors="replace") if isinstance(output, bytes) else output
    last = printable(text).strip().splitlines()[-lines:]
    return "\n".join(f"    {line[:300]}" for line in last) or "    (no output)"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
