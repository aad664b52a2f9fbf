"""What to change in a config, for the failures that a first install or test run tends to show."""

import re

_REMEDIES = {
    r"does not satisfy Python\s*([<>=!~][^\s`]+)|requires a different Python.* not in '(.+)'": (
        "Set `toolchain` to an image with Python {0}. A stand-in image has only Debian's Python."
    ),
    r"pg_config|libpq-fe\.h": "Add `libpq-dev` and `build-essential` to `system_packages`.",
    r"Python\.h: No such|command '\S*(?:gcc|cc|g\+\+)' failed: No such|linker `cc` not found": (
        "Add `build-essential` and `python3-dev` to `system_packages`."
    ),
    r"fatal error: (\S+\.h): No such": "Add the Debian package that has {0} to `system_packages`.",
    r"Dependency '(\S+)' is required but not found": (
        "Add the Debian `-dev` package of {0} to `system_packages`."
    ),
    r"(lib[\w.+-]+\.so[\d.]*): cannot open shared": (
        "Add the Debian package that has {0} to `system_packages`."
    ),
    r"unrecognized arguments: (--[\w-]+)": (
        "Add the pytest plugin that has {0} to `install`, or `-o addopts=` to `test_command`."
    ),
    r"fixture '(\w+)' not found": "Add the pytest plugin with the fixture `{0}` to `install`.",
    r"settings are not configured": (
        "Add `pytest-django` to `install`, and `DJANGO_SETTINGS_MODULE` to `container_env`."
    ),
    r"sh: (?:\d+: )?([\w./-]+): (?:command )?not found": (
        "`{0}` is not installed. Add it to `install`, or its Debian package to `system_packages`."
    ),
    r"version https://git-lfs": (
        "A test read a Git LFS pointer in place of its data. Add it to `exclude_test_paths`."
    ),
    r"requires rustc (\d[\d.]+)": 'Set `toolchain: ["rust:{0}"]`.',
    r"requires [Gg]o (?:>= )?(\d[\d.]+)": 'Set `toolchain: ["golang:{0}"]`.',
    r"No solution found when resolving": "Loosen or remove the versions in `install` that clash.",
}


def remedy(output: str) -> str | None:
    for sign, advice in _REMEDIES.items():
        if found := re.search(sign, output):
            return advice.format(*filter(None, found.groups()))
    return None
