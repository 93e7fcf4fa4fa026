"""A real S3 server, SeaweedFS, on loopback."""

import json
import signal
import time
from contextlib import suppress

from pyarrow import fs

from casino.runtime import downloads, folders, ports
from casino.runtime.ports import LOOPBACK
from casino.runtime.servers import Server

BUCKET, ACCESS_KEY = "history", "evenhand"


class ObjectStore(Server):
    name, stop_signal = "seaweedfs", signal.SIGKILL  # It takes half a minute over an orderly stop.

    def environment(self) -> dict[str, str]:
        return {
            "CASINO_ARCHIVE_URL": f"s3://{BUCKET}/casino",
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": self._secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",  # or AWS's library would ask the cloud's metadata address
        }

    def client(self) -> fs.S3FileSystem:
        """Return a client. The variable `AWS_EC2_METADATA_DISABLED` must be set before the first is made."""
        return fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=self._secret_key,
            region="us-east-1",
            endpoint_override=f"http://{LOOPBACK}:{self.port}",
            allow_bucket_creation=True,
        )

    def make_bucket(self) -> None:
        """Make the bucket, and wait until it takes a file, which it does only once a volume has been made."""
        client, deadline = self.client(), time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(OSError):
                client.create_dir(BUCKET)
                with client.open_output_stream(f"{BUCKET}/probe") as file:
                    file.write(bytes(4096))
                return
            time.sleep(0.2)
        raise SystemExit(f"SeaweedFS takes no files. See {self.log}.")

    @property
    def _secret_key(self) -> str:
        return folders.secret(self.data, "secret key of seaweedfs")

    def _prepare(self) -> None:
        (home := self.data / self.name).mkdir(exist_ok=True)
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": self._secret_key}]
        identity = {"name": ACCESS_KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (home / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def _command(self, port: int) -> list[str]:
        free = {port}
        while len(free) < 8:
            free.add(ports.any_free())
        names = [f"{role}.port{kind}" for role in ("master", "volume", "filer") for kind in ("", ".grpc")]
        options = dict(zip([*names, "s3.port.grpc"], free - {port}, strict=True)) | {"s3.port": port}
        flags = [f"-{name}={value}" for name, value in options.items()]
        flags += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none"]
        flags += ["-volume.max=20", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
        return [str(downloads.programs(["seaweedfs 4.*"]) / "weed"), "server", "-dir=.", f"-ip={LOOPBACK}", *flags]
