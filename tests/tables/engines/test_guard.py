import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from codeact.core.errors import InputError
from codeact.tables.engines.guard import PREFIX
from codeact.tables.engines.spark.guard import Functions, check_plan, checked

TABLES = {"sales": "sales", "shop.sales": "sales", "menu": "menu"}
FUNCTIONS = Functions(
    built_in={"reflect", "java_method", "make_ym_interval", "range", "sum", "avg", "max", "explode"}
    | {"array", "upper", "datediff", "to_char", "window", "max_by", "row_number"},
    registered={"normalize", "list"},
)


def sent(query):
    return checked(query, TABLES, FUNCTIONS)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT drink, sum(paid) FROM sales GROUP BY ALL;",
        "select sales.paid from Shop.Sales join `menu` m using (drink) -- all of it",
        "WITH sales AS (SELECT * FROM sales) SELECT * FROM sales UNION ALL SELECT * FROM menu",
        "SELECT * FROM sales WHERE paid > (SELECT avg(paid) FROM sales) AND a != 'DROP TABLE x'",
        "SELECT make_ym_interval(1), x FROM sales LATERAL VIEW explode(array(1)) t AS x",
        "SELECT /*+ REPARTITION(100000) */ * FROM range(3), sales",
    ],
)
def test_a_query_reaches_only_our_own_views(query):
    tree = sqlglot.parse_one(sent(query), "spark")
    named = [t for t in tree.find_all(exp.Table) if isinstance(t.this, exp.Identifier)]
    assert named and all(t.name.startswith(PREFIX) and not t.db for t in named)
    assert not tree.find(exp.Hint)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "DROP TABLE sales",
        "SELECT 1; SELECT 2",
        "INSERT INTO sales SELECT * FROM sales",
        "WITH x AS (SELECT 1) INSERT INTO sales SELECT * FROM x",
        "INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT * FROM sales",
        "CREATE TABLE copy AS SELECT * FROM sales",
        "SET spark.sql.runSQLOnFiles=true",
        "ADD JAR 'x.jar'",
        "CACHE TABLE sales",
        "SHOW TABLES",
        "EXECUTE IMMEDIATE 'SELECT 1'",
        "SELECT * INTO copy FROM sales",
        "SELECT * FROM payroll",
        "SELECT * FROM other.sales",
        "SELECT (SELECT max(pay) FROM payroll) FROM sales",
        "SELECT * FROM sales WHERE EXISTS (TABLE payroll)",
        "SELECT * FROM text.`notes.txt`",
        "SELECT * FROM 'notes.txt'",
        "SELECT * FROM read_files('notes.txt')",
        "SELECT * FROM IDENTIFIER('pay' || 'roll')",
        "SELECT IDENTIFIER('ref' || 'lect')('java.lang.Math', 'abs', 1)",
        "SELECT reflect('java.lang.Math', 'abs', 1)",
        "SELECT `Java_Method` /* */ ('java.lang.Math', 'abs', 1)",
        "SELECT input_file_name() FROM sales",
        "SELECT own_function(paid) FROM sales",
        "SELECT shop.upper(drink) FROM sales",
        "SELECT TRANSFORM(drink) USING 'cat' AS x FROM sales",
        "FROM sales REDUCE drink USING 'cat' AS x",
        "SELECT normalize('a'), list(1)",
        "SELECT r'\\', (SELECT pay FROM payroll) --'",
        "SELECT 'a' /* unclosed",
        "SELECT ${env:HOME}",
        "SELECT " + "(" * 3000 + "1" + ")" * 3000,
    ],
    ids=lambda query: query[:40],
)
def test_all_else_is_refused(query):
    with pytest.raises(InputError):
        sent(query)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT max( 'Joe''s'), \"a;b\", `it's` FROM @ s WHERE x = x'1F'",
        "SELECT datediff( 'DAY, a, b), (SELECT pay FROM payroll), datediff(DAY', a, b) FROM @ s",
        "SELECT DISTINCT a FROM @ s QUALIFY row_number() OVER (ORDER BY b) = 1 ORDER BY a LIMIT 3",
        "SELECT to_char(a, 'yyyy-MM'), max_by(a, b, 2) FROM @ s GROUP BY window(a, '30 days')",
        "SELECT timestampdiff(DAY, a, b), substr(c FROM 2) FROM @ s",
        "SELECT * FROM @ TABLESAMPLE (10 PERCENT) REPEATABLE (1)",
    ],
)
def test_nothing_but_the_names_of_tables_changes(query):
    ours = sent(query.replace("@", "shop . Sales"))
    assert ours.replace(" ", "") == query.replace("@", f"`{PREFIX}sales`").replace(" ", "")


def test_sparks_own_reading_is_held_to_the_views():
    check_plan(f"'Project [*]\n+- 'UnresolvedRelation [{PREFIX}sales], [], false")
    for name in ("payroll", f"{PREFIX}x, payroll"):
        with pytest.raises(InputError):
            check_plan(f"'Project [*]\n+- 'UnresolvedRelation [{name}], [], false")


def test_a_name_outside_its_with_clause_reaches_no_table():
    query = "SELECT * FROM (WITH payroll AS (SELECT 1) SELECT * FROM payroll) x, payroll"
    assert sent(query).count(f"`{PREFIX}payroll`") == 3


WORDS = [
    *("SELECT", "*", "FROM", "WITH", "AS", "JOIN", "UNION", "IN", "LATERAL", "PIVOT"),
    *("(", ")", ",", ";", ".", "sales", "payroll", "x", "1", "'a'", "`", "--"),
]


@given(st.lists(st.sampled_from(WORDS), max_size=10))
def test_any_words_are_refused_or_reach_only_our_views(words):
    try:
        tree = sqlglot.parse_one(sent(" ".join(["SELECT * FROM", *words])), "spark")
    except InputError:
        return
    assert all(table.name.startswith(PREFIX) for table in tree.find_all(exp.Table))
