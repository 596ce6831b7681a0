"""Ask pip's resolver what installs from wheels on each platform, and fail where run.py says otherwise.

pip reads only each wheel's metadata where the index allows that, as PyPI does.
"""

import argparse
import json
import re
import subprocess
import sys

from run import ROOT, Computer, torch_version, why_unsupported

PLATFORMS = {  # each is the oldest of its row, since a newer system takes an older one's wheels
    "Linux x86-64": ("linux", "x86_64", (2, 28)),
    "Linux ARM": ("linux", "arm64", (2, 28)),
    "macOS 14, Apple silicon": ("darwin", "arm64", (14,)),
    "macOS 13, Apple silicon": ("darwin", "arm64", (13,)),
    "macOS 14, Intel": ("darwin", "x86_64", (14,)),
    "macOS 13, Intel": ("darwin", "x86_64", (13,)),
    "Windows x86-64": ("win32", "x86_64", ()),
    "Windows ARM": ("win32", "arm64", ()),
}
PYTHONS = (11, 12, 13, 14, 15)
SYSTEM_NAMES = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}
MACHINE_NAMES = {("linux", "arm64"): "aarch64", ("win32", "x86_64"): "AMD64", ("win32", "arm64"): "ARM64"}
OLDEST_TORCH = "torch>=2.11"  # as in pyproject.toml
# --platform and --python-version only choose among wheels: pip would still evaluate markers for this interpreter.
PIP_WITH_MARKERS = """import json, sys
from pip._internal.cli.main import main
from pip._vendor.packaging import markers
environment = markers.default_environment() | json.loads(sys.argv[1])
markers.default_environment = environment.copy
sys.exit(main(sys.argv[2:]))"""


def markers_of(computer: Computer) -> dict[str, str]:
    python = f"3.{computer.python[1]}"
    return {
        "sys_platform": computer.system,
        "os_name": "nt" if computer.system == "win32" else "posix",
        "platform_system": SYSTEM_NAMES[computer.system],
        "platform_machine": MACHINE_NAMES.get((computer.system, computer.machine), computer.machine),
        "python_version": python,
        "python_full_version": f"{python}.0",
        "implementation_version": f"{python}.0",
    }


def wheel_tags(computer: Computer) -> list[str]:
    machine = markers_of(computer)["platform_machine"].lower()
    if computer.system == "win32":
        return [f"win_{machine}"]
    if computer.system == "darwin":
        return [f"macosx_{computer.release[0]}_0_{machine}"]  # pip adds the older ones, which for Linux it does not
    older = [f"manylinux_2_{minor}_{machine}" for minor in range(computer.release[1], 4, -1)]
    return [*older, f"manylinux2014_{machine}"]


def missing_wheel(computer: Computer, *wanted: str) -> str | None:
    """The first package that pip cannot satisfy, or None if all resolve."""
    markers = markers_of(computer)
    options = ["--dry-run", "--ignore-installed", "--only-binary=:all:", "--use-feature=fast-deps"]
    options += [f"--python-version={markers['python_version']}", *(f"--platform={tag}" for tag in wheel_tags(computer))]
    command = [sys.executable, "-c", PIP_WITH_MARKERS, json.dumps(markers), "install", *options, *wanted]
    pip = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if not pip.returncode:
        return None
    missing = re.search(r"(?:No matching distribution found for|Cannot install) ([\w.-]+)", pip.stderr)
    if not missing or "Retrying" in pip.stderr:  # an index that is out of reach also has no matching distribution
        sys.exit(pip.stderr)
    return missing[1]


def resolve(computer: Computer) -> tuple[str, bool]:
    """What installs, and whether run.py expects that."""
    supported, torch = why_unsupported(computer) is None, torch_version(computer)
    wanted = ["--requirement=requirements.txt"]
    if supported and torch:
        wanted.append(f"torch==={torch}")
    if missing := missing_wheel(computer, *wanted):
        return f"no wheel of {missing}", not supported
    if torch:
        return f"all, with torch {torch}", supported
    return "all but torch", supported and missing_wheel(computer, "--no-deps", OLDEST_TORCH) is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", default="", help="only those whose name contains this")
    parser.add_argument("--python", type=int, nargs="+", default=PYTHONS, help="minor versions, such as 13")
    options = parser.parse_args()
    surprises = 0
    for name, (system, machine, release) in PLATFORMS.items():
        if options.platform.lower() not in name.lower():
            continue
        for minor in options.python:
            outcome, expected = resolve(Computer(system, machine, (3, minor), release))
            if not expected:
                outcome += "  (run.py says otherwise)"
                surprises += 1
            print(f"{name:24} Python 3.{minor}  {outcome}", flush=True)
    if surprises:
        sys.exit(f"run.py is wrong about {surprises} of these.")


if __name__ == "__main__":
    main()
