"""Apache Spark, whose tables lie on a cluster. The host passes the cells' queries on to it."""

import warnings

# Results arrive as Arrow, so none of PySpark's conversions to pandas is used.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)


class Spark:
    name = "spark"
    dialect = "Spark SQL"
    location = "on the cluster"
    is_remote = True

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"


SPARK = Spark()
