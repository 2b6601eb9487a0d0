"""Files and frames as typed Arrow tables, with a report of each change made in reading them."""

from codeact.tables.profile import profile
from codeact.tables.sources import read_tables
from codeact.tables.table import Table

__all__ = ["Table", "profile", "read_tables"]
