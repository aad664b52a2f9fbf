"""The local sandbox's images: a saved folder, copied to a new path for each sandbox.

Installs write their own location into scripts and `.pth` files, so those are rewritten.
"""

import json
import os
import shutil
from pathlib import Path

from benchmark.files import remove_folder

_PARTS = ("workspace", "home", "venv")
_LARGEST_SCRIPT = 1 << 20


def freeze(folder: Path, image: Path) -> None:
    draft = image.with_suffix(".partial")
    remove_folder(draft)
    for part in _PARTS:
        shutil.copytree(folder / part, draft / part, symlinks=True)
    origin = os.fsencode(folder)
    located = [
        path.relative_to(draft).as_posix() for path in draft.rglob("*") if _mentions(path, origin)
    ]
    (draft / "image.json").write_text(json.dumps({"origin": str(folder), "located": located}))
    draft.rename(image)


def _mentions(path: Path, origin: bytes) -> bool:
    if path.is_symlink():
        return origin in os.fsencode(path.readlink())
    if not path.is_file() or path.stat().st_size > _LARGEST_SCRIPT:
        return False
    data = path.read_bytes()
    return origin in data and b"\0" not in data


def thaw(image: Path, folder: Path) -> None:
    meta = json.loads((image / "image.json").read_text())
    located = [image / name for name in meta["located"]]
    # Copying every installed package would take longer than most test runs.
    shared = {
        package
        for package in image.glob("venv/lib/*/site-packages/*")
        if package.is_dir() and not any(path.is_relative_to(package) for path in located)
    }
    for part in _PARTS:
        shutil.copytree(
            image / part,
            folder / part,
            symlinks=True,
            ignore=lambda parent, names: [name for name in names if Path(parent, name) in shared],
        )
    for package in shared:
        (folder / package.relative_to(image)).symlink_to(package)
    old, new = meta["origin"], str(folder)
    for name in meta["located"]:
        path = folder / name
        if path.is_symlink():
            target = str(path.readlink()).replace(old, new)
            path.unlink()
            path.symlink_to(target)
        else:
            path.write_bytes(path.read_bytes().replace(os.fsencode(old), os.fsencode(new)))
