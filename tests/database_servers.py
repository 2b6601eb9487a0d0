"""Real PostgreSQL and MariaDB servers on loopback, which last as long as one test run."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from scripted import block

PASSWORD = "s3cr@t/pa#s:word"
"""The password of the role `writer`, which may do anything. It has what a URL must escape."""


def answering(query):
    """A model's reply, which answers with the first cell of a query's result."""
    return block(f'found = sql("""\n{query}\n""")\nfinal_answer(found.iloc[0, 0])')


class Missing(Exception):
    """The server's programs are not installed."""


def _program(name):
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders])):
        return found
    raise Missing(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class _Server:
    def __init__(self):
        self.port, self._process = free_port(), None
        # Neither server runs as root, and pytest's folders are closed to other users.
        self._as = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
        self.folder = Path(tempfile.mkdtemp(prefix="codeact-db-"))
        if self._as:
            shutil.chown(self.folder, **self._as)
        try:
            self._create()
            self.start()
            self._add_writer()
        except BaseException:
            self.close()
            raise

    def address(self, database, user="writer", password=PASSWORD):
        login = f"{user}:{quote(password, safe='')}" if password else user
        return f"{self.scheme}://{login}@127.0.0.1:{self.port}/{database}"

    def create(self, database, script=""):
        """Make a database anew, run a script in it, and return its address."""
        self.run(f"DROP DATABASE IF EXISTS {database}")
        self.run(f"CREATE DATABASE {database}")
        if script:
            self.run(script, database)
        return self.address(database)

    def run(self, script, database=None):
        """Run statements as the administrator, and return the rows of the last."""
        with contextlib.closing(self.connect(database)) as link:
            cursor = link.cursor()
            cursor.execute(script)
            while True:
                rows = [*cursor.fetchall()] if cursor.description else []
                if not cursor.nextset():
                    return rows

    def start(self):
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                self._command(), stdout=log, stderr=log, cwd=self.folder, **self._as
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.connect().close()
            except Exception as error:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()[-3000:]) from error
                time.sleep(0.1)

    def stop(self):
        if self._process:
            self._process.send_signal(self.stopping)
            self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _prepare(self, *command):
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **self._as)


class PostgreSQL(_Server):
    scheme, stopping = "postgresql", signal.SIGQUIT

    def connect(self, database=None):
        import psycopg

        place = {"host": str(self.folder), "port": self.port, "dbname": database or "postgres"}
        return psycopg.connect(user="admin", autocommit=True, **place)

    def busy(self):
        """Return the ids and the texts of the queries that codeact is running."""
        return self.run(
            "SELECT pid, query FROM pg_stat_activity WHERE usename = 'writer' AND state <> 'idle'"
        )

    def drop_connections(self):
        self.run(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'writer'"
        )

    def _create(self):
        logins = ("--auth-local=trust", "--auth-host=scram-sha-256", "--username=admin")
        self._prepare(_program("initdb"), "data", "--no-sync", "--no-locale", "-EUTF8", *logins)

    def _command(self):
        place = ("-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder)
        return [_program("postgres"), "-D", "data", "-F", "-c", "timezone=Europe/Berlin", *place]

    def _add_writer(self):
        self.run(f"CREATE ROLE writer LOGIN SUPERUSER PASSWORD '{PASSWORD}'")


class MariaDB(_Server):
    scheme, stopping = "mysql", signal.SIGKILL

    def connect(self, database=None):
        import pymysql

        return pymysql.connect(
            unix_socket=str(self.folder / "socket"),
            user="root",
            database=database,
            autocommit=True,
            ssl_disabled=True,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
        )

    def busy(self):
        return self.run(
            "SELECT id, info FROM information_schema.processlist "
            "WHERE user = 'writer' AND info LIKE 'SELECT%'"
        )

    def drop_connections(self):
        self.run("KILL USER writer")

    def _options(self):
        small = ("--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0")
        return ("--no-defaults", f"--datadir={self.folder / 'data'}", *small)

    def _create(self):
        plain = (
            "--skip-test-db",
            "--auth-root-authentication-method=normal",
            "--skip-name-resolve",
        )
        self._prepare(_program("mariadb-install-db"), *self._options(), *plain)

    def _command(self):
        place = (
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
        )
        plain = ("--skip-name-resolve", "--character-set-server=utf8mb4", "--debug-no-sync")
        return [_program("mariadbd"), *self._options(), *place, *plain]

    def _add_writer(self):
        self.run(f"GRANT ALL ON *.* TO writer@'%' IDENTIFIED BY '{PASSWORD}'")
