"""The way from what the user named to tables: through the loader and its cache, or a cluster."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from codeact.core.errors import InputError
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading
from codeact.core.table.record import Table
from codeact.tables import Source, Store, read_tables
from codeact.tables.sources import check_used

if TYPE_CHECKING:
    from codeact.tables.engines.spark.cluster import Cluster


class Intake:
    def __init__(self, settings: Settings, tell: Tell = lambda _: None) -> None:
        self.store, self._tell = Store(settings.memory_bytes, settings.caches, tell), tell
        self.engine, self._timeout = settings.engine, settings.timeout
        self.cluster: Cluster | None = None
        """Once a table there has been named."""

    def read(
        self,
        files: Sequence[Source],
        frames: Mapping[str, Any],
        reading: Reading,
        beside: Sequence[Table] = (),
    ) -> list[Table]:
        """`beside` are the tables that are there already."""
        if not self.engine:
            return self.store.fitted(read_tables(files, frames, reading, store=self.store), beside)
        if not files and not beside:
            raise InputError("--engine needs the name of a table or a file on the cluster.")
        local = read_tables([], frames, reading, all_files=False) if frames or not files else []
        tables: list[Table] = []
        for source in files:
            taken = [table.name for table in (*beside, *local, *tables)]
            tables.append(self.attach(source, reading, taken))
        check_used(reading, [*tables, *local])
        return [*tables, *local]

    def attach(
        self, source: Source, reading: Reading, taken: Sequence[str], name: str = ""
    ) -> Table:
        cluster = self._connected()
        self._tell(Progress("Looking at the table on the cluster", 0, 0))
        try:
            return cluster.attach(source, reading, taken, name)
        finally:
            self._tell(Notice(f"{source} is looked for on the cluster, where its queries run."))

    def close(self) -> None:
        if self.cluster:
            self.cluster.close()
        self.store.close()

    def _connected(self) -> "Cluster":
        assert self.engine
        try:
            from codeact.tables.engines.spark.cluster import Cluster
        except ImportError as error:
            raise InputError(
                "--engine needs the extra `spark`: "
                "pip install '.[spark]' in codeact's source folder."
            ) from error
        self.cluster = self.cluster or Cluster(self.engine, self._timeout)
        return self.cluster
