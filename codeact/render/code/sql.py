"""`sql` for code that runs outside the sandbox, as `sandbox/relations.py` has it inside."""

SQL_SOURCE = """def sql(query):
    import sys

    import duckdb

    caller = sys._getframe(1)
    for name, table in {**caller.f_globals, **caller.f_locals, **tables}.items():
        is_table = isinstance(table, pd.DataFrame | duckdb.DuckDBPyRelation)
        if is_table and name.lower() in query.lower():
            duckdb.register(name, table)
    result = duckdb.sql(query)
    return pd.DataFrame() if result is None else result.df()"""
