"""Fetching programs from conda-forge into the cache folder, once."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from casino.core import files
from casino.core.usage import UsageError
from casino.runtime import folders

SERVERS = ("postgresql 18.*", "valkey-server 9.*")


def programs(specs: Sequence[str] = SERVERS) -> Path:
    """Return the `bin` folder that holds these packages, downloading them first if they are not in the cache."""
    cache = folders.cache_folder()
    prefix = cache / "-".join(spec.replace(" ", "").removesuffix(".*") for spec in specs)
    finished = prefix / "finished"
    if not finished.exists():
        folders.make(cache, "CASINO_CACHE")
        with files.exclusively(cache / "download.lock"):
            if not finished.exists():
                # An installed prefix cannot be moved, so it is built in place and marked at the end.
                shutil.rmtree(prefix, ignore_errors=True)
                _download(specs, prefix)
                finished.touch()
    return prefix / "bin"


def _download(specs: Sequence[str], prefix: Path) -> None:
    channel = os.environ.get("CASINO_CONDA_CHANNEL") or "conda-forge"
    names = " and ".join(spec.removesuffix(".*") for spec in specs)
    print(f"Fetching {names} into {prefix.parent}, once", file=sys.stderr, flush=True)
    # In a process of its own, because rattler is large, and its threads can crash an interpreter that is exiting.
    command = [sys.executable, "-P", "-m", __name__, channel, str(prefix), *specs]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, umask=0o022)  # PostgreSQL may run as another user
    if done.returncode:
        reason = done.stdout.strip().partition("\n")[0]
        raise UsageError(
            f"Could not download {names}: {reason}\n"
            "Check your network or proxy and try again, or set CASINO_CONDA_CHANNEL to a mirror of "
            "conda-forge, or set DATABASE_URL and REDIS_URL to servers of your own."
        )


async def _install(channel: str, specs: Sequence[str], prefix: Path) -> None:
    import rattler

    cache = prefix.parent
    gateway = rattler.Gateway(cache_dir=cache / "index")
    packages = await rattler.solve([channel], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    megabytes = sum(package.size or 0 for package in packages) / 1e6
    print(f"Downloading {len(packages)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await rattler.install(packages, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[3:], Path(sys.argv[2])))
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class
        print(error, flush=True)
        os._exit(1)
    os._exit(0)
