"""Tables on an Apache Spark cluster, and the queries that the host passes on to it."""

from codeact.cluster.cluster import Cluster

__all__ = ["Cluster"]
