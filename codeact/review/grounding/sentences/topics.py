"""Knows some things that answers often measure, so as to see when the work never touched one."""

from codeact.review.grounding.sentences.sentence import Sentence
from codeact.review.grounding.sentences.words import concepts

# Each line holds the words that name a topic, and after the bar those that may also mean it.
# Broad topics, such as revenue or a count of people, go by too many names to be listed.
_TOPICS = """
refund chargeback | return returned credit reversal cancel
marketing advertising advert | ad campaign promo promotion channel cpc
churn attrition retention | left leaver cancel turnover exit renew quit retain active stay
return | refund price close stock fund portfolio gain repeat roi
complaint | ticket issue case claim feedback
inventory stockout | stock sku warehouse
discount coupon voucher | promo rebate markdown
tax vat tariff | duty gross
profit margin ebitda | cost net gross earnings income expense
headcount staffing payroll overtime | employee staff salary hire worker hours fte department
satisfaction nps | csat score rating stars survey happy
subscriber subscription newsletter | plan member signup customer user mrr email
shipping freight postage | delivery carrier shipment transport
rent lease | loyer miete alquiler housing property
inflation | cpi price
unemployment | jobless labour
fuel petrol diesel | gas mpg litre energy
electricity | energy power kwh mwh gwh
humidity | rh moisture
rainfall precipitation | rain precip prcp
temperature | celsius tmax tmin degrees
mortality death | died dead survived survival fatal
absenteeism absence | sick absent attendance leave
warranty repair maintenance | service defect downtime
fraud theft stolen | scam shrinkage
insurance | premium policy claim
emission co2 | carbon pollution
training | course
bonus commission | incentive salary
loyalty | member repeat
competitor | rival market
accident injury | incident crash safety
bounce | exit
cash | payment balance bank paid
damage | defect broken claim fault
"""
_NAMES_AND_KIN = [
    (concepts(line.partition("|")[0]), concepts(line)) for line in _TOPICS.strip().splitlines()
]


def kin_of(words: frozenset[str]) -> frozenset[str]:
    """Return the other words for the topics of some words."""
    return frozenset[str]().union(*(kin for _, kin in _NAMES_AND_KIN if kin & words))


def untouched(sentence: Sentence, words: frozenset[str]) -> frozenset[str]:
    """Return those of some words that name a topic of which the tables and the work say nothing."""
    named = [(names & words, kin) for names, kin in _NAMES_AND_KIN if names & words]
    vocabulary = sentence.vocabulary
    # Columns with names in another language may be about anything.
    if not named or not all(name.isascii() for table in vocabulary.tables for name in table):
        return frozenset()
    known = vocabulary.asked | vocabulary.names
    known = known.union(*(output.code_words for output in sentence.outputs))
    known = known.union(*(measure.topic for measure in sentence.measures))
    return frozenset[str]().union(*(said for said, kin in named if not kin & known))
