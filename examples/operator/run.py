"""Starts a throwaway Evenhand, sets the brand up on it, and serves the example site."""

import argparse
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

CASINO = [sys.executable, "-m", "casino"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev example", description=__doc__)
    parser.add_argument("--port", type=int, default=8001, help="of the site (%(default)s)")
    parser.add_argument("--casino-port", type=int, default=8002, help="of Evenhand (%(default)s)")
    options = parser.parse_args()
    site_url, casino_url = (f"http://127.0.0.1:{port}" for port in (options.port, options.casino_port))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), TemporaryDirectory() as name, evenhand(Path(name), options.casino_port):
        folder = Path(name)
        brand, key = set_up("brand.json", folder, site_url)
        second_brand, second_key = set_up("brand-with-wallet.json", folder, site_url)
        generate_client(casino_url, folder)
        backend = import_module("backend").Backend
        wallet = import_module("wallet").Wallet(second_brand["wallet_public_key"], "AC")
        backends = backend(casino_url, key, brand["webhook_secret"]), backend(casino_url, second_key)
        import_module("server").serve(*backends, wallet, options.port)


def set_up(name: str, folder: Path, site_url: str) -> tuple[dict[str, str], str]:
    """Applies a brand's file. Returns what that printed, and a key."""
    (folder / name).write_text(Path(__file__).with_name(name).read_text().replace("http://127.0.0.1:8001", site_url))
    brand = json.loads(output_of(*CASINO, "brand", "apply", folder / name))
    return brand, output_of(*CASINO, "operator-key", "site", "--brand", brand["slug"]).strip()


@contextmanager
def evenhand(folder: Path, port: int) -> Iterator[None]:
    folder.chmod(0o711)  # under root, PostgreSQL runs as another user
    for name in ("DATABASE_URL", "DATABASE_OWNER_URL", "REDIS_URL"):  # so that it can never touch a real one
        os.environ.pop(name, None)
    os.environ.update(CASINO_DATA=str(folder / "data"), CASINO_ANCHOR_FOLDER=str(folder / "anchor"))
    with subprocess.Popen([*CASINO, "up", f"--port={port}"], stdout=subprocess.PIPE, text=True) as up:
        try:
            for line in up.stdout or ():
                if line.startswith("Ready"):
                    break
                print(line, end="", flush=True)
            else:
                sys.exit("Evenhand did not start.")
            yield
        finally:
            up.terminate()
            up.communicate()  # after Ctrl-C, leaving the block would not wait for it


def generate_client(casino_url: str, folder: Path) -> None:
    with build_opener(ProxyHandler({})).open(f"{casino_url}/api/schema/?format=json") as schema:
        (folder / "schema.json").write_bytes(schema.read())
    (folder / "generator.json").write_text('{"post_hooks": []}')  # it is thrown away, so it needs no formatting
    flags = [f"--path={folder}/schema.json", f"--config={folder}/generator.json", "--meta=none"]
    output_of(
        sys.executable, "-m", "openapi_python_client", "generate", *flags, f"--output-path={folder}/evenhand_client"
    )
    sys.path.append(str(folder))


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


if __name__ == "__main__":
    main()
