"""A small table whose figures can be checked by eye, and the lessons for questions about it."""

import pandas as pd

from codeact.agent.guidance.lessons import Lessons
from codeact.core.settings.read_options import ReadOptions
from codeact.tables import read_tables

PLANTS = pd.DataFrame(
    [
        (1, "2023-11-06 09:30", "Oak", "North Yard", "Ada", 120.0, 2.5, "yes"),
        (2, "2024-01-06 14:00", "Fern", "North Yard", "Bo", 8.0, None, "no"),
        (3, "2024-01-08 10:15", "Oak", "South Yard", "Ada", 90.0, 2.0, "no"),
        (4, "2024-03-04 18:45", "Red Rose", "South Yard", "Ada", 15.0, 0.5, "yes"),
        (5, "2024-03-05 11:00", "Fern", "North Yard", "Cy", 10.0, 0.4, "yes"),
        (6, "2024-03-05 16:20", "Fern", "South Yard", "Bo", 12.0, 0.3, "no"),
    ],
    columns=["job_id", "DoneAt", "species", "Yard", "gardener", "Fee (EUR)", "height_m", "potted"],
).astype({"DoneAt": "datetime64[us]"})


def guide_for(private=False, **frames):
    return Lessons(read_tables([], frames or {"jobs": PLANTS}, ReadOptions()), private)


def lesson_for(question, private=False, **frames):
    return guide_for(private, **frames).lesson(question, [], True)


def likest(lesson):
    return lesson.shown()[-1].content.removeprefix("<execute_python>\n").rpartition("\n")[0]


def result_of(code, **frames):
    """For examples alone, which no model has written."""
    frames, given = frames or {"jobs": PLANTS}, []
    names = {"df": next(iter(frames.values())), "tables": frames}
    exec(code, names | {"final_answer": given.append, "cannot_answer": given.append})
    return given[0].to_dict() if isinstance(given[0], pd.Series) else given[0]
