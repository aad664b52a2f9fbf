"""JSON that people edit, read into a model, with errors that name the file, the key and the fix."""

import json
from collections import Counter
from pathlib import Path

from pydantic import ValidationError

from benchmark.config.document import Model, advice, key_path
from benchmark.errors import InputError
from benchmark.text import MAX_TEXT_BYTES, read_text

MAX_PROBLEMS = 10

# Where the advice for YAML would mislead.
_EXPECTED = {
    "string_type": "expected text in double quotes.",
    "string_unicode": "holds half of a surrogate pair. Remove it.",
    "dict_type": 'expected an object, as `{"key": ...}`.',
    "model_type": 'expected an object, as `{"key": ...}`.',
    "missing": "is required. Add it.",
}


def read_json(path: Path, model: type[Model], limit: int = MAX_TEXT_BYTES) -> Model:
    values = _parse(path, read_text(path, limit))
    field = model.model_fields.get("schema_version")
    found = values.get("schema_version") if isinstance(values, dict) else None
    if field and isinstance(found, int) and found > field.default:
        raise InputError(
            f"{path} is in format {found}, and this bench reads up to {field.default}. "
            "Upgrade bench to open it."
        )
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
        lines = []
        for problem in problems:
            at, kind = problem["loc"], problem["type"]
            # A list whose entries were all refused is also reported as too short.
            if kind == "too_short" and any(p["loc"][: len(at)] == at != p["loc"] for p in problems):
                continue
            text = _EXPECTED.get(kind) or advice(problem, model)
            if kind == "too_long":
                text = f"has too many entries. The limit is {problem['ctx']['max_length']}."
            subject = f"`{key_path(at)}`: " if at else ""
            lines.append(f"{path}: {subject}{text[:300]}")
        raise InputError("\n".join(lines[:MAX_PROBLEMS])) from None


def _parse(path: Path, text: str) -> object:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1:
                raise InputError(f"{path}: one object sets `{key}` {times} times. Keep one.")
        return dict(pairs)

    if not text.strip():
        raise InputError(f"{path} is empty. Restore it, or write it again.")
    if text.lstrip().startswith("```"):
        raise InputError(f"{path}:1: not valid JSON. Remove the Markdown fence around it.")
    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: not valid JSON at column {error.colno}: {error.msg}. "
            "Use double quotes, and no comments or trailing commas."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is nested too deep, or holds too long a number.") from None
