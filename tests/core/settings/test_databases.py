"""Databases' addresses, and their names in the settings file."""

from urllib.parse import quote

import pytest
from configs import write_config
from hypothesis import given
from hypothesis import strategies as st

from codeact import InputError
from codeact.core.settings.databases import parse_address
from codeact.core.settings.file import read_config
from codeact.tables.databases.sources import label_of

SECRETS = st.text("Z9@:/?#&=+ é\\'", min_size=1, max_size=8)


@given(SECRETS, st.booleans(), st.sampled_from(["", "?sslmode=require"]))
def test_a_password_may_be_pasted_or_escaped(password, is_escaped, parameters):
    written = quote(password, safe="") if is_escaped else password
    url = f"postgresql://ann:{written}@db.example:6543/shop{parameters}"
    address = parse_address(url)
    assert (address.user, address.password) == ("ann", password)
    assert label_of(url) == "postgresql://db.example:6543/shop" and "Z" not in repr(address)


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("postgres:///shop", ("postgresql", "", None, "shop", "", "")),
        ("postgresql+psycopg://ann@[::1]:5/shop", ("postgresql", "::1", 5, "shop", "ann", "")),
        ("jdbc:mariadb://db/shop?user=a@b&password=c", ("mysql", "db", None, "shop", "a@b", "c")),
    ],
)
def test_other_tools_spellings(url, parts):
    found = parse_address(url)
    assert (
        found.engine,
        found.host,
        found.port,
        found.database,
        found.user,
        found.password,
    ) == parts


@pytest.mark.parametrize(
    "entry",
    [
        'url = "postgresql://ann:hush@db.example/shop"',
        'url = "postgresql://db.example/shop?password=hush"',
        'url = "postgresql://db.example/shop"\npassword = "hush"',
        'url = "postgresql://db.example/shop"\npassword-env = "hush"',
        'url-env = "postgresql://ann:hush@db.example/shop"',
    ],
)
def test_a_password_in_the_file_is_refused_and_not_shown(entry):
    write_config(f"[databases.shop]\n{entry}\n")
    with pytest.raises(InputError, match=r"databases\.shop") as refusal:
        read_config()
    assert "hush" not in str(refusal.value)
