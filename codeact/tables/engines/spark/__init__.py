"""Apache Spark, whose tables lie on a cluster. The host passes the cells' queries on to it."""

import warnings

from codeact.core.table.engine import Engine

# Results arrive as Arrow, so none of PySpark's conversions to pandas is used.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)

SPARK = Engine("spark", "Spark SQL", "spark", "on the cluster", True, 10_000, quote_mark="`")
