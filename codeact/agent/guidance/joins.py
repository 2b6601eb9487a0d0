"""Finds the tables that a question is about, and the keys that join them."""

from collections import Counter
from collections.abc import Sequence

from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.mentions import find_mentions
from codeact.agent.guidance.sentence import Sentence, spelling


def tables_for(question: str, every: Sequence[Column]) -> tuple[list[Column], list[Column]]:
    """Return the columns of the question's main table and of those to join, and the joins' keys."""
    tables = [*{column.table.name: column.table for column in every}.values()]
    own = {t.name: [column for column in every if column.table is t] for t in tables}
    if len(tables) < 2:
        return [*every], []
    sentence = Sentence(question)
    stems = {word.stem for word in sentence.words}
    fits, spans = Counter[str](), dict[str, set[int]]()
    for name, columns in own.items():
        mentions = find_mentions(sentence, columns)
        fits[name] = round(100 * sum(mention.score for mention in mentions))
        fits[name] += 40 * len(stems & {word.stem for word in Sentence(name).words})
        spans[name] = {at for m in mentions if m.is_whole or m.score > 0.8 for at in m.span}
    main, _ = fits.most_common(1)[0]
    titles = {spelling(Sentence(name).words): name for name in own}
    if titled := [titles[word.stem] for word in sentence.words if word.stem in titles]:
        main = titled[0] if fits[titled[0]] or _join_key(own[titled[0]], own[main]) else main
    for other in own:  # A table of events comes before the lists that it refers to.
        is_events = _join_key(own[other], own[main]) and not _join_key(own[main], own[other])
        wanted = {m.span.start for m in find_mentions(sentence, own[other]) if not m.column.is_key}
        if is_events and (wanted - spans[main] or other in titled):
            main = other
    columns, keys = [*own[main]], []
    for other in (name for name in own if name != main and spans[name] - spans[main]):
        if key := _join_key(own[main], own[other]):
            keys.append(key)
            names = {column.name for column in columns}
            columns += [column for column in own[other] if column.name not in names]
    return columns, keys


def _join_key(rows: Sequence[Column], listed: Sequence[Column]) -> Column | None:
    """Return a column that both tables have, and that has each value once in `listed`."""
    shared = {(column.name, column.kind) for column in rows}
    return next((c for c in listed if (c.name, c.kind) in shared and c.is_unique), None)
