"""PostgreSQL, through psycopg."""

import getpass
import math
import os
import re
from collections.abc import Generator, Sequence
from typing import Any

import psycopg
from psycopg.types.datetime import IntervalLoader
from psycopg.types.string import TextLoader

from codeact.tables.databases.database import CATALOG_SECONDS, Listing
from codeact.tables.databases.guard import Functions
from codeact.tables.databases.server import CONNECT_SECONDS, Server
from codeact.tables.engines import POSTGRESQL

# PostgreSQL's own immutable functions are all allowed, since they see only their arguments. These
# others depend on the clock, the zone or the locale, or are part of the grammar.
_ALSO_ALLOWED = """
    age all any array array_to_json array_to_string clock_timestamp coalesce concat concat_ws
    convert_from convert_to cube current_database current_schema date date_add date_part
    date_subtract date_trunc extract format generate_series greatest grouping json_agg
    json_build_array json_build_object json_object_agg jsonb_agg jsonb_build_array
    jsonb_build_object jsonb_object_agg least length make_timestamptz now nullif pg_typeof
    plainto_tsquery quote_literal random rollup row row_to_json some time timestamp timestamptz
    timezone to_char to_date to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector
    websearch_to_tsquery"""
_FUNCTIONS = """
    SELECT proname,
        bool_and(provolatile = 'i' AND proname !~ '^pg_') FILTER (WHERE is_built_in),
        bool_or(provolatile = 'v' AND NOT is_built_in),
        bool_or(pronargs > 0 AND pronargs - pronargdefaults < 2 AND NOT (is_built_in AND (
            provolatile = 'i' OR proname IN (SELECT typname FROM pg_catalog.pg_type))))
    FROM (SELECT *, pronamespace = 'pg_catalog'::regnamespace AS is_built_in
        FROM pg_catalog.pg_proc WHERE pg_catalog.pg_function_is_visible(oid)) AS functions
    GROUP BY proname"""
_OWN_TABLES = """
    pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"""
_RIGHTS = f"""
    SELECT 'be a superuser' FROM pg_catalog.pg_roles WHERE rolsuper AND pg_has_role(oid, 'MEMBER')
    UNION SELECT 'change rows' FROM {_OWN_TABLES}
        WHERE has_table_privilege(c.oid, 'DELETE, TRUNCATE')
        OR has_any_column_privilege(c.oid, 'INSERT, UPDATE')
    UNION SELECT 'create tables' FROM pg_catalog.pg_namespace
        WHERE nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE')
    UNION SELECT 'create schemas' WHERE has_database_privilege(current_database(), 'CREATE')
    UNION SELECT 'use the server''s files' FROM pg_catalog.pg_roles
        WHERE rolname ~ '^pg_(write_server_files|execute_server_program)$'
        AND pg_has_role(oid, 'MEMBER')
    ORDER BY 1"""
_NO_FILE = os.path.join(os.devnull, "none")  # noqa: PTH118
_ISOLATED = {"passfile": _NO_FILE, "sslcert": _NO_FILE, "gssencmode": "disable"}


class _IntervalLoader(IntervalLoader):
    """Leaves an interval of months as text. As a timedelta, each month would have 30 days."""

    def load(self, data: Any) -> Any:
        text = bytes(data).decode()
        return text if re.search("year|mon", text) else super().load(data)


class PostgreSQL(Server):
    engine, errors = POSTGRESQL, (psycopg.Error,)
    TABLES = f"""
        SELECT n.nspname, c.relname, c.relkind IN ('v', 'f'), (
                SELECT sum(CASE WHEN p.reltuples > 0 THEN p.reltuples::bigint
                    ELSE pg_stat_get_live_tuples(p.oid) END)
                FROM pg_catalog.pg_class p WHERE p.relkind <> 'p' AND p.oid = ANY(c.oid || ARRAY(
                    SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid))
            ), obj_description(c.oid, 'pg_class'), NOT pg_table_is_visible(c.oid)
        FROM {_OWN_TABLES} WHERE has_schema_privilege(n.oid, 'USAGE')"""
    COLUMNS = f"""
        SELECT n.nspname, c.relname, a.attname, CASE t.typtype
            WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
            ELSE format_type(a.atttypid, a.atttypmod) END, d.description
        FROM {_OWN_TABLES}
        JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.objsubid = a.attnum
        WHERE has_column_privilege(c.oid, a.attnum, 'SELECT') ORDER BY a.attnum"""
    KEYS = f"""
        SELECT n.nspname, c.relname, k.oid, a.attname, rn.nspname, r.relname, ra.attname
        FROM {_OWN_TABLES}
        JOIN pg_catalog.pg_constraint k ON k.conrelid = c.oid AND k.contype IN ('p', 'f')
        CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS part(own, target, place)
        JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = part.own
        LEFT JOIN pg_catalog.pg_class r ON r.oid = k.confrelid
        LEFT JOIN pg_catalog.pg_namespace rn ON rn.oid = r.relnamespace
        LEFT JOIN pg_catalog.pg_attribute ra ON ra.attrelid = r.oid AND ra.attnum = part.target
        ORDER BY k.oid, part.place"""

    def connect(self) -> Any:
        address = self.address
        given = {"host": address.host, "port": address.port, "dbname": address.database}
        given |= {"user": address.user, "password": address.password}
        options: dict[str, Any] = {
            "connect_timeout": CONNECT_SECONDS,
            "application_name": "codeact",
        }
        options |= {name: value for name, value in given.items() if value}
        if address.is_isolated:
            options |= _ISOLATED | {"password": address.password}
            options["user"] = address.user or getpass.getuser()
        else:
            options |= address.parameters
        # With no prepared statement or lasting setting, a pooler such as PgBouncer works too.
        info = psycopg.conninfo.make_conninfo(**options | {"client_encoding": "utf8"})
        link = psycopg.connect(info, autocommit=True, prepare_threshold=None)
        link.adapters.register_loader("interval", _IntervalLoader)
        for kind in ("json", "jsonb"):  # Parsed, their numbers would lose digits.
            link.adapters.register_loader(kind, TextLoader)
        return link

    def is_login_refused(self, error: Exception) -> bool:
        is_busy = re.search("starting up|shutting down|too many", str(error))
        return not is_busy and bool(re.search("FATAL|password|invalid", str(error)))

    def is_open(self, link: Any) -> bool:
        return not link.closed

    def begin(self, link: Any, seconds: float) -> None:
        link.execute(
            "BEGIN READ ONLY; SET LOCAL standard_conforming_strings = on; "
            "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; "
            f"SET LOCAL statement_timeout = {min(math.ceil(seconds + 1) * 1000, 2**31 - 1)}"
        )

    def stream(self, link: Any, query: str, names: list[str]) -> Generator[Sequence[Any]]:
        # This protocol takes a single statement. A named cursor would give up parallel plans.
        with link.cursor() as cursor:
            yield from cursor.stream(query)
        columns = link.pgconn.describe_prepared(b"")
        names += [columns.fname(at).decode() for at in range(columns.nfields)]

    def interrupt(self, link: Any) -> None:
        link.cancel_safe(timeout=CONNECT_SECONDS)

    def message(self, error: Exception) -> str:
        if isinstance(error, psycopg.Error) and (said := error.diag.message_primary):
            return ". ".join(filter(None, [said, error.diag.message_hint]))
        return re.split(r"FATAL: |failed: ", str(error).partition("\n")[0])[-1]

    def sample_clause(self, listing: Listing, rows: int) -> str | None:
        if not listing.estimate or listing.estimate < self.scanned_rows:
            return None
        return f"TABLESAMPLE SYSTEM ({100 * rows / listing.estimate:.12f}) REPEATABLE (1)"

    def list_functions(self) -> Functions:
        rows = self.fetch(_FUNCTIONS, CATALOG_SECONDS)
        allowed = {name for name, is_pure, *_ in rows if is_pure} | {*_ALSO_ALLOWED.split()}
        allowed -= {name for name, _, is_overloaded, _ in rows if is_overloaded}
        return Functions(allowed, {row[0].lower() for row in rows if row[3]} - allowed)

    def rights_to_write(self) -> list[str]:
        return [right for (right,) in self.fetch(_RIGHTS, CATALOG_SECONDS)]

    def reader_recipe(self) -> str:
        return "CREATE ROLE reader LOGIN PASSWORD '…'; GRANT pg_read_all_data TO reader;"
