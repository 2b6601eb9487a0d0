"""Prices, scales and years as cells print them: true sentences pass, and false ones do not."""

import pytest

from codeact.review.grounding import find_figures
from codeact.review.grounding.sentences.check import judge
from codeact.review.grounding.sentences.facts import Output
from codeact.review.grounding.sentences.names import Vocabulary
from codeact.review.grounding.sentences.quantities import units_in

PRICES = """\
       price_kg  load_kg
Apple      2.35     8140
Pear       3.15     6270"""
SALES = "2021: sales $48.7M | costs $912.5k\n2022: sales $53.9M | costs $987.5k"
YEARS = "visits: 4,310 (2021) -> 5,275 (2022), +22.4%"
MONTHS = "visits: 4,310 (March), 5,275 (April)"
LEADING = "visits: (2021) 4,310 (2022) 5,275"
RIPE = "         ripe\nfruit        \nApple   0.341\nPear    0.612\nPlum    0.874"


@pytest.mark.parametrize(
    ("printed", "true", "false"),
    [
        (PRICES, "Apple costs €2.35 per kg.", "Apple costs €2.35 per tonne."),
        (PRICES, "The Pear load was 6,270 kg.", "The Pear load was €6,270."),
        (SALES, "Sales were $53.9 million in 2022.", "Sales were $53.9 billion in 2022."),
        (SALES, "Sales were $48.7M in 2021.", "Sales were $48.7 in 2021."),
        (SALES, "Costs were $912.5k in 2021.", "Costs were $912.5M in 2021."),
        (YEARS, "There were 5,275 visits in 2022.", "There were 5,275 visits in 2021."),
        (YEARS, "There were 4,310 visits in 2021.", "There were 4,310 visits in 2022."),
        (MONTHS, "There were 5,275 visits in April.", "There were 5,275 visits in March."),
        (LEADING, "There were 5,275 visits in 2022.", "There were 4,310 visits in 2022."),
        (
            RIPE,
            "About a third of apples (34.1%) are ripe.",
            "Over half of apples (34.1%) are ripe.",
        ),
    ],
)
def test_only_the_false_sentence_is_flagged(printed, true, false):
    vocabulary = Vocabulary([])
    outputs = [Output(printed, "", vocabulary)]

    def faults(text):
        return judge(text, [(f, "held") for f in find_figures(text)], outputs, vocabulary).faults

    assert not faults(true)
    assert faults(false)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("precio_kg", set()),
        ("Preis kWh", set()),
        ("cost_eur_tonne", {"money"}),
        ("price_usd", {"money"}),
        ("weight_kg", {"mass"}),
        ("toneladas", {"mass"}),
    ],
)
def test_a_unit_after_a_price_is_what_the_price_is_for(name, kinds):
    assert {unit.kind for unit in units_in(name)} == kinds
