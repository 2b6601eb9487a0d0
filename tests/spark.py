"""A real Spark Connect server on loopback, with two executors in processes of their own."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pyspark

HOME = Path(pyspark.__file__).parent


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Spark:
    def __init__(self, folder):
        self.folder, port, self._ui = folder, _free_port(), _free_port()
        self.address = f"sc://127.0.0.1:{port}"
        settings = {
            "connect.grpc.binding.address": "127.0.0.1",
            "connect.grpc.binding.port": port,
            "ui.port": self._ui,
            "ui.liveUpdate.period": 0,
            "sql.shuffle.partitions": 2,
            "sql.warehouse.dir": folder / "warehouse",
            "sql.catalogImplementation": "in-memory",
            "local.dir": folder / "local",
            # Start-up is most of the time here, so Java need not compile for the long run.
            "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        # The executors' work goes under SPARK_HOME, which must not be the installed package.
        (home := folder / "home").mkdir()
        for part in ("bin", "jars", "python"):
            (home / part).symlink_to(HOME / part)
        (home / "RELEASE").touch()
        command = [
            *(home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"),
            *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
            *(part for name, value in settings.items() for part in ("-c", f"spark.{name}={value}")),
        ]
        own = {
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
        }
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                command,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=os.environ | own,
                start_new_session=True,
            )
        deadline = time.monotonic() + 180
        while not self._is_up(port):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError((folder / "log").read_text()[-3000:])
            time.sleep(0.3)

    def _is_up(self, port):
        with contextlib.suppress(OSError, ValueError, LookupError):
            socket.create_connection(("127.0.0.1", port), 1).close()
            return len(self.executors()) == 2
        return False

    def status(self, what):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        base = f"http://127.0.0.1:{self._ui}/api/v1/applications"
        application = json.load(opener.open(base, timeout=30))[0]["id"]
        return json.load(opener.open(f"{base}/{application}/{what}", timeout=30))

    def executors(self):
        return [one for one in self.status("executors") if one["id"] != "driver"]

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
