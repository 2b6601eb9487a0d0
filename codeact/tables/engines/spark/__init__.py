"""Tables on an Apache Spark cluster, and the queries that the host passes on to it."""

import warnings

# Results arrive as Arrow, so none of its conversions to pandas is used.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
