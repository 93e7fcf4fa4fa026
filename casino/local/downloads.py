"""Fetching programs from conda-forge into the cache folder, once."""

import asyncio
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from casino.core import files
from casino.core.usage import UsageError
from casino.local import folders

SERVERS = ("postgresql 18.*", "valkey-server 9.*")


def programs(specs: Sequence[str] = SERVERS) -> Path:
    """The `bin` folder that holds these packages."""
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
    umask = os.umask(0o022)  # PostgreSQL may run as another user
    try:
        asyncio.run(_install(channel, specs, prefix))
    except Exception as error:  # rattler's errors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"Could not download {names}: {reason}\n"
            "Check your network or proxy and try again, or set CASINO_CONDA_CHANNEL to a mirror of "
            "conda-forge, or set DATABASE_URL and REDIS_URL to servers of your own."
        ) from None
    finally:
        os.umask(umask)


async def _install(channel: str, specs: Sequence[str], prefix: Path) -> None:
    import rattler  # large, and needed only this once

    cache = prefix.parent
    gateway = rattler.Gateway(cache_dir=cache / "index")
    packages = await rattler.solve([channel], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    megabytes = sum(package.size or 0 for package in packages) / 1e6
    print(f"Downloading {len(packages)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await rattler.install(packages, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())
