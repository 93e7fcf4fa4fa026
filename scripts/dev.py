"""The `./dev` command, which keeps the checkout's virtual environment current and then runs a command in it."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
ORIGINALS = ROOT / "examples" / "originals"
# The headless shell opens a page in a fifth of the CPU time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
BIOME = "biome 2.4.10.*"  # from conda-forge
MOST_TEST_PROCESSES = 4  # each has a PostgreSQL and a Valkey of its own

HELP = """\
In a checkout, ./dev runs every casino command below, and these:
  test [--all] [PYTEST ARGS]   run the tests; --all adds the slow fault and browser tests
  lint [--js [--write]]        run ruff, mypy, import-linter and Biome; --js runs only Biome
  bench [--help]               measure speed and memory
  chaos [--help]               play on while everything is killed, paused and cut off
  example [--help]             serve an operator's site, on a throwaway casino
  screenshots                  make the pictures in docs/screenshots again
  strings                      update the translations' .po files from the source, and compile them
  lock                         pin requirements*.txt again from pyproject.toml
"""


def main(arguments: list[str]) -> None:
    command, *rest = arguments or ["help"]
    if command in TOOLS:
        install("requirements-dev.txt")
        os.chdir(ROOT)
        TOOLS[command](rest)
        return
    install("requirements.txt")
    if command == "up" and "--demo" in rest:
        install_originals()
    if command in ("help", "-h", "--help") and not rest:
        print(HELP, flush=True)
    become("casino", command, *rest)


def test(arguments: list[str]) -> None:
    """Run pytest: in several processes, unless the arguments name some tests or a number of processes."""
    # The tests start hundreds of processes, and each would compile the project again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not any(argument.startswith(("tests", "-n")) for argument in arguments):  # a few are quicker in one process
        # Tests often wait for a server or a timeout, so it takes one more process than there are cores to use them all.
        processes = min((os.cpu_count() or 1) + 1, MOST_TEST_PROCESSES)
        arguments = [f"--numprocesses={processes}", "--dist=worksteal", *arguments]
    if "--all" not in arguments:
        become("pytest", "-m", "not slow", *arguments)
    if not any(map(shutil.which, BROWSERS)):
        run(
            [BIN / "python", "-m", "playwright", "install", "chromium"],
            failure="The browser tests need Chromium. Install it so that `chromium` is on PATH.",
        )
    become("pytest", *(argument for argument in arguments if argument != "--all"))


def lint(arguments: list[str]) -> None:
    if arguments[:1] == ["--js"]:
        sys.exit(lint_javascript(arguments[1:]))
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports", "--no-logo"]]
    environment = os.environ | {"PYTHONPATH": str(ORIGINALS)}
    statuses = [subprocess.call([BIN / tool, *flags], env=environment) for tool, *flags in checks]
    statuses.append(lint_javascript([]))
    sys.exit(1 if any(statuses) else 0)


def lint_javascript(flags: list[str]) -> int:
    """Run Biome on the files that biome.jsonc selects, and return its exit status. The first run downloads Biome."""
    fetch = f"from casino.runtime.downloads import programs; print(programs([{BIOME!r}]))"
    fetched = subprocess.run([BIN / "python", "-c", fetch], stdout=subprocess.PIPE, text=True)
    if fetched.returncode:
        return fetched.returncode
    biome = Path(fetched.stdout.strip()) / "biome"
    return subprocess.call([biome, "check", "--error-on-warnings", "--no-errors-on-unmatched", *flags])


def bench(arguments: list[str]) -> None:
    become("benchmarks", *arguments)


def chaos(arguments: list[str]) -> None:
    become("chaos", *arguments)


def example(arguments: list[str]) -> None:
    os.execv(BIN / "python", [str(BIN / "python"), str(ROOT / "examples" / "operator" / "run.py"), *arguments])


def screenshots(_arguments: list[str]) -> None:
    become("scripts.screenshots")


def strings(_arguments: list[str]) -> None:
    become("scripts.strings")


def lock(arguments: list[str]) -> None:
    pin: list[str | Path] = [BIN / "uv", "pip", "compile", "pyproject.toml", "--quiet", "--universal"]
    pin += ["--python-version=3.11", "--custom-compile-command=./dev lock", "--no-annotate", *arguments]
    failure = "The requirements could not be pinned; the reason is above."
    run([*pin, "--output-file=requirements.txt"], failure=failure)
    run([*pin, "--output-file=requirements-dev.txt", "--all-extras", "-c", "requirements.txt"], failure=failure)


TOOLS = {
    "test": test,
    "lint": lint,
    "bench": bench,
    "chaos": chaos,
    "example": example,
    "lock": lock,
    "screenshots": screenshots,
    "strings": strings,
}


def install(requirements: str) -> None:
    """Bring the environment up to date, unless it was last made from these very files in this very place."""
    sources = ("pyproject.toml", "requirements.txt", "requirements-dev.txt")
    state = hashlib.sha256(bytes(ROOT) + b"".join((ROOT / name).read_bytes() for name in sources)).hexdigest()
    stamp = VENV / "installed"

    def is_current() -> bool:
        # The development requirements include all the others.
        enough = (f"{state} {requirements}", f"{state} requirements-dev.txt")
        return (BIN / "python").exists() and stamp.exists() and stamp.read_text() in enough

    if is_current():
        return
    try:
        guard = (ROOT / ".venv.lock").open("w")
    except OSError as error:
        stop(f"Cannot write in {ROOT}: {error.strerror}. Clone the project into a folder of your own.")
    with guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if is_current():
            return
        if not (BIN / "python").exists() or not (BIN / "pip").exists():
            print(f"Making a virtual environment in {VENV}", file=sys.stderr)
            run([sys.executable, "-m", "venv", "--clear", VENV], failure=f"Could not make {VENV}.")
        print(f"Installing {requirements}, once", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        install_packages("-r", ROOT / requirements, "-e", ROOT)
        stamp.write_text(f"{state} {requirements}")


def install_originals() -> None:
    """Install the example games as any game package is installed. They stay, since the demo's rounds need them."""
    state, stamp = f"{ORIGINALS}\n{(ORIGINALS / 'pyproject.toml').read_text()}", VENV / "installed-originals"
    if not (stamp.exists() and stamp.read_text() == state):
        print("Installing Mines, Plinko and Limbo from examples/originals", file=sys.stderr)
        install_packages("-e", ORIGINALS)
        stamp.write_text(state)


def install_packages(*arguments: str | Path) -> None:
    """Install packages with uv, which is many times quicker than pip.

    If uv fails, pip is tried. uv does not read pip's settings, so behind a mirror only pip may work.
    """
    uv, python = shutil.which("uv") or str(BIN / "uv"), str(BIN / "python")
    pip = [python, "-m", "pip", "install", "--quiet"]
    if Path(uv).exists() or subprocess.call([*pip, "uv", "-c", ROOT / "requirements-dev.txt"], stdout=sys.stderr) == 0:
        with_uv = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
        if subprocess.call([*with_uv, *arguments], stdout=sys.stderr) == 0:
            return
    run(
        [*pip, *arguments],
        failure="The Python packages could not be installed; pip's reason is above. "
        "Check your network or proxy, then run the same command again.",
    )


def run(command: list[str | Path], *, failure: str) -> None:
    # Standard output belongs to the command that the user asked for.
    if subprocess.call(command, stdout=sys.stderr) != 0:
        stop(failure)


def become(module: str, *arguments: str) -> NoReturn:
    os.execv(BIN / "python", [str(BIN / "python"), "-m", module, *arguments])


def stop(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
