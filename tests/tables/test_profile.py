import pandas as pd

from codeact.tables import profile, read_tables


def test_the_profile(sales):
    assert profile(read_tables([sales], {}), private=False).splitlines() == [
        'df = tables["sales"]: 4 rows',
        '- "date" (datetime64): 2025-03-01 to 2025-03-23',
        '- "drink" (str): "Latte", "Mocha", "Tea"',
        '- "paid" (float): 2 to 4',
        '- "card" (str): 1 missing; "A-1", "A-2"',
        "A sample, not the whole table:",
        '2025-03-01, "Latte", 3.5, "A-1"',
        '2025-03-10, "Mocha", 4, NaN',
        '2025-03-18, "Latte", 3.75, "A-2"',
    ]


def test_a_wide_table_names_every_column_in_little_space():
    frame = pd.DataFrame({f"q{n}": ["long text " * 50, "other"] for n in range(500)})
    text = profile(read_tables([], {"wide": frame}), private=False)
    assert all(f'"{name}"' in text for name in frame) and len(text) < 12_000


def test_a_frame_with_unusual_types():
    frame = pd.DataFrame(
        {
            "list": [[1], [2]],
            "kind": pd.Categorical(["a", "b"]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "wait": pd.to_timedelta([1, 2], unit="D"),
            "none": [None, None],
        }
    )
    text = profile(read_tables([], {"odd": frame}), private=False)
    assert '"kind" (category): "a", "b"' in text and '"none" (null): 2 missing' in text
