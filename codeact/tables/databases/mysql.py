"""MySQL and MariaDB, through PyMySQL."""

import contextlib
import datetime
import math
import os
import re
import ssl
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions, convert_date, convert_datetime

from codeact.core.errors import InputError
from codeact.tables.databases.database import CATALOG_SECONDS
from codeact.tables.databases.guard import Functions
from codeact.tables.databases.server import CONNECT_SECONDS, Server
from codeact.tables.engines import MYSQL
from codeact.tables.engines.limits import MAX_BYTES, Refused

_ALLOWED = """
    abs acos adddate addtime all any any_value ascii asin atan atan2 avg bin bit_and bit_count
    bit_length bit_or bit_xor ceil ceiling char_length character_length coalesce concat concat_ws
    conv convert_tz cos cot count crc32 cume_dist curdate current_date current_time
    current_timestamp curtime database date date_add date_format date_sub datediff day dayname
    dayofmonth dayofweek dayofyear degrees dense_rank elt exp field find_in_set first_value floor
    format from_base64 from_days from_unixtime greatest grouping hex hour if ifnull inet_aton
    inet_ntoa insert instr interval isnull json_array json_arrayagg json_contains
    json_contains_path json_depth json_extract json_keys json_length json_object json_objectagg
    json_query json_quote json_search json_type json_unquote json_valid json_value lag last_day
    last_value lcase lead least left length ln locate log log10 log2 lower lpad ltrim makedate
    maketime max md5 median microsecond mid min minute mod month monthname now nth_value ntile
    nullif oct octet_length ord percent_rank percentile_cont percentile_disc period_add period_diff
    pi pow power quarter radians rand rank regexp_instr regexp_like regexp_replace regexp_substr
    repeat replace reverse right round row row_number rpad rtrim schema sec_to_time second sha1 sha2
    sign sin some soundex space sqrt std stddev stddev_pop stddev_samp str_to_date strcmp subdate
    substring_index subtime sum sysdate tan time time_format time_to_sec timediff timestamp
    timestampadd timestampdiff to_base64 to_days to_seconds truncate ucase unhex unix_timestamp
    upper utc_date utc_time utc_timestamp var_pop var_samp variance week weekday weekofyear year
    yearweek"""
_MARIADB = replace(MYSQL, dialect="MariaDB (MySQL)")
_READING = {"SELECT", "USAGE", "SHOW VIEW", "SHOW DATABASES"}
_LOGIN_ERRORS = {1044, 1045, 1049, 1130, 1698, 1862, 3159}
_CUTS = {1260, 1301, 1931}
"""The warnings with which the server cuts a text, or a recursion, short."""
_PARAMETERS = {"ssl_mode", "ssl_ca", "ssl_cert", "ssl_key", "unix_socket", "charset"}


def _real(convert: Any) -> Any:
    """Wrap a converter of dates, which leaves MySQL's stand-in 0000-00-00 as text."""
    return lambda text: None if isinstance(value := convert(text), str) else value


def _instant(text: str) -> datetime.datetime | None:
    time = convert_datetime(text)
    return time.replace(tzinfo=datetime.UTC) if isinstance(time, datetime.datetime) else None


_CONVERSIONS: dict[Any, Any] = conversions | {
    FIELD_TYPE.DATE: _real(convert_date),
    FIELD_TYPE.DATETIME: _real(convert_datetime),
    FIELD_TYPE.TIMESTAMP: _instant,
}


class MySQL(Server):
    engine, errors, text_type = MYSQL, (pymysql.MySQLError,), "CHAR"
    TABLES = """
        SELECT table_schema, table_name, table_type = 'VIEW', table_rows,
            IF(table_type = 'VIEW', '', table_comment), false
        FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_type <> 'SEQUENCE'"""
    COLUMNS = """
        SELECT table_schema, table_name, column_name, CAST(column_type AS CHAR),
            CAST(column_comment AS CHAR)
        FROM information_schema.columns
        WHERE table_schema = DATABASE() ORDER BY ordinal_position"""
    KEYS = """
        SELECT table_schema, table_name, constraint_name, column_name,
            referenced_table_schema, referenced_table_name, referenced_column_name
        FROM information_schema.key_column_usage WHERE table_schema = DATABASE()
        AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
        ORDER BY ordinal_position"""

    def connect(self) -> Any:
        address, options = self.address, self._options()
        if not address.database:
            raise InputError(f"{address} names no database. Add its name after the last slash.")
        from_outside = "" if address.is_isolated else os.environ.get("MYSQL_PWD", "")
        link = pymysql.connect(
            host=address.host or "localhost",
            port=address.port or 3306,
            user=address.user or None,
            password=(address.password or from_outside).encode(),
            database=address.database,
            connect_timeout=CONNECT_SECONDS,
            conv=_CONVERSIONS,
            charset="utf8mb4",
            **options,
        )
        # Other modes change what quotes mean, and the guard must read them as the server does.
        link.query(
            "SET SESSION sql_mode = IF(@@sql_mode LIKE '%ONLY_FULL%', 'ONLY_FULL_GROUP_BY', ''), "
            f"time_zone = '+00:00', group_concat_max_len = {2 * MAX_BYTES}, "
            f"sql_select_limit = {2**64 - 1}, collation_connection = "
            "IF(@@character_set_database = 'utf8mb4', @@collation_database, @@collation_connection)"
        )
        link.query("SET SESSION TRANSACTION READ ONLY")
        if "mariadb" in link.get_server_info().lower():
            self.engine = _MARIADB
        return link

    def _options(self) -> dict[str, Any]:
        """Return the driver's options for the parameters of the address."""
        given = {} if self.address.is_isolated else self.address.parameters
        named = {re.sub(r"^ssl[-_]?", "ssl_", name.lower()): value for name, value in given.items()}
        mode = named.get("ssl_mode", "verify_ca" if "ssl_ca" in named else "preferred").lower()
        modes = ("disabled", "preferred", "required", "verify_ca", "verify_identity")
        if named.keys() - _PARAMETERS or mode not in modes:
            raise InputError(
                f"The address of {self.label} takes only the parameters unix_socket, ssl-ca, "
                f"ssl-cert, ssl-key and ssl-mode, which is one of {', '.join(modes)}."
            )
        options = {"unix_socket": named.get("unix_socket"), "ssl_disabled": mode == "disabled"}
        if mode in modes[:2] and "ssl_cert" not in named:
            return options
        context = ssl.create_default_context(cafile=named.get("ssl_ca"))
        context.check_hostname = mode == "verify_identity"
        context.verify_mode = ssl.CERT_REQUIRED if mode in modes[3:] else ssl.CERT_NONE
        if "ssl_cert" in named:
            context.load_cert_chain(named["ssl_cert"], named.get("ssl_key"))
        return {**options, "ssl": context}

    def is_login_refused(self, error: Exception) -> bool:
        return isinstance(error, pymysql.MySQLError) and error.args[0] in _LOGIN_ERRORS

    def is_open(self, link: Any) -> bool:
        return bool(link.open)

    def begin(self, link: Any, seconds: float) -> None:
        whole = min(math.ceil(seconds + 1), 10**6)
        is_mariadb = self.engine is _MARIADB
        limit = (
            f"max_statement_time = {whole}" if is_mariadb else f"max_execution_time = {whole}000"
        )
        link.query(f"SET SESSION {limit}")
        link.query("START TRANSACTION READ ONLY")

    def stream(self, link: Any, query: str, names: list[str]) -> Generator[Sequence[Any]]:
        cursor = link.cursor(pymysql.cursors.SSCursor)
        try:
            cursor.execute(query)
            names += [column[0] for column in cursor.description]
            yield from cursor
        except GeneratorExit:  # The driver would read all the remaining rows.
            with contextlib.suppress(pymysql.MySQLError):
                self.interrupt(link)
            with contextlib.suppress(pymysql.MySQLError):
                cursor.close()
            raise
        for _, code, said in link.show_warnings() if cursor.warning_count else ():
            if code in _CUTS:
                raise Refused(f"the server cut the result short ({said})")

    def interrupt(self, link: Any) -> None:
        with contextlib.closing(self.connect()) as other:
            other.query(f"KILL QUERY {link.thread_id():d}")

    def message(self, error: Exception) -> str:
        return str(error.args[-1]) if error.args else ""

    def list_functions(self) -> Functions:
        # Where this server lacks one of these, a stored function of that name would be called.
        query = (
            "SELECT LOWER(routine_name) FROM information_schema.routines "
            "WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION'"
        )
        stored = {name for (name,) in self.fetch(query, CATALOG_SECONDS)}
        return Functions({*_ALLOWED.split()} - stored)

    def rights_to_write(self) -> list[str]:
        rights = set()
        for (grant,) in self.fetch("SHOW GRANTS", CATALOG_SECONDS):
            if found := re.match(r"GRANT (.*?) ON ", re.sub(r" \(.*?\)", "", grant)):
                rights |= {*found[1].split(", ")}
        return [f"use {', '.join(sorted(rights - _READING))}"] if rights - _READING else []

    def reader_recipe(self) -> str:
        database = self.engine.quote(self.address.database)
        return f"CREATE USER reader IDENTIFIED BY '…'; GRANT SELECT ON {database}.* TO reader;"
