"""Each command, with its arguments, its options in groups, and its examples."""

from dataclasses import replace

from codeact.apps.cli import actions, offers
from codeact.apps.cli import options as o
from codeact.apps.cli.grammar import Argument, Command, Option
from codeact.core.settings.choices import REPORT_ROLES, STRATEGIES
from codeact.core.settings.options import REPORT_REVISIONS, REPORT_STEPS, REPORT_TOKENS

SHELLS = ("bash", "zsh", "fish")

_FILES = Argument(
    "files",
    "FILE...",
    "CSV and other delimited text, xlsx, xls, ods, Parquet or JSON; a folder of them; "
    "or - for standard input.",
    paths="files",
)
_RUN = Argument(
    "run", "RUN", "A file from --save, or `last` for the newest run.", ["last"], "files"
)
_LIMITS = (o.TOOLS, o.TOOL, o.SEARCH, o.MAX_STEPS, o.MAX_TOKENS)
_SANDBOX = (o.SANDBOX, o.IMAGE, o.PACKAGE)
_READING = (*o.READING, o.RAW, o.DESCRIBE)
_SHARED = {
    "Model": (o.MODEL, o.BASE_URL, o.ROLE, o.PRIVATE),
    "Method": (o.STRATEGY, o.PLAN_FORMAT, o.GUIDE, *_LIMITS),
    "Sandbox": (*_SANDBOX, o.TIMEOUT, o.MEMORY),
    "Reading the files": (*_READING, o.CACHE, o.ENGINE),
}
_KEEPING = (o.SAVE, o.KEEP, o.VERIFY, o.CONFIRM)


def _optional_files(help: str) -> Argument:
    return replace(_FILES, metavar="[FILE]...", help=help)


_ASK = Command(
    "ask",
    actions.ask,
    [Argument("question", "QUESTION", "In plain words, between quotes."), _FILES],
    {"The run": (o.JSON, *_KEEPING), **_SHARED},
    {
        "Ask about one file": 'codeact ask "Which drink sold the most cups?" sales.csv',
        "Join two, and record the work": (
            'codeact ask "Margin by product?" sales.csv costs.xlsx --save margin.jsonl'
        ),
        "Use a model on this machine": (
            'codeact ask "Chart the sales by month" sales.csv \\\n'
            "    --base-url http://localhost:11434/v1 --model qwen3"
        ),
        "Send the model no values, and give the result to a program": (
            'codeact ask "Median pay by team?" staff.xlsx --private --json'
        ),
    },
)
_RESUME = Option(
    "--resume",
    "RUN",
    "Go on from a saved conversation, or from `last`.",
    offer=["last"],
    paths="files",
)
_CHAT = Command(
    "chat",
    actions.chat,
    [
        _optional_files(
            "CSV, Excel, Parquet or JSON files, or a folder of them. "
            "With --resume: newer files, if any."
        )
    ],
    {"The conversation": (_RESUME, *_KEEPING), **_SHARED},
    {
        "Start a conversation, and record it": "codeact chat sales.csv costs.xlsx --save q1.jsonl",
        "Go on where you left off": "codeact chat --resume last",
        "Bring a library into the sandbox": "codeact chat shops.csv --package geopandas",
    },
)
_REPORT = Command(
    "report",
    actions.report,
    [
        Argument("topic", "[TOPIC]", "What it is to answer, in plain words, between quotes."),
        _optional_files("CSV, Excel, Parquet or JSON files. With none, it needs --search."),
    ],
    {
        "The report": (
            Option("--out", "PATH", "A .md, .html or .docx file.", is_repeated=True, paths="files"),
            o.switch("--force", "Replace those files, whatever they hold."),
            o.switch("--google-doc", "Upload it to your Google Drive."),
            o.JSON,
        ),
        "Method": (
            o.SEARCH,
            o.TOOL,
            Option(
                "--max-revisions",
                "N",
                "How often the editor may send it back.",
                int,
                default=REPORT_REVISIONS,
            ),
            Option(
                "--prompt",
                "ROLE=TEXT",
                "Other instructions for a role; or ROLE=@FILE.",
                is_repeated=True,
                offer=[f"{role}=" for role in REPORT_ROLES],
            ),
            o.switch("--plain", "No model writes code or prose. Usual for the embedded one.", True),
            replace(
                o.MAX_STEPS, help="The most model calls, over all roles.", default=REPORT_STEPS
            ),
            replace(o.MAX_TOKENS, help="The most tokens, in and out.", default=REPORT_TOKENS),
        ),
        "The run": (
            replace(_RESUME, help="Go on with a saved report, or with `last`."),
            o.SAVE,
            o.KEEP,
        ),
        "Model": (
            o.MODEL,
            o.BASE_URL,
            replace(
                o.ROLE,
                help=f"Another model for the {', '.join(REPORT_ROLES[:-1])} or editor.",
                offer=offers.report_roles,
            ),
            o.PRIVATE,
        ),
        "Sandbox": _SHARED["Sandbox"],
        "Reading the files": _SHARED["Reading the files"],
    },
    {
        "A page to send on": (
            'codeact report "How did the year go, and what should we change?" \\\n'
            "    sales.csv --out report.html"
        ),
        "Set your figures beside the market's, in Word": (
            'codeact report "Are our prices right?" sales.csv \\\n'
            "    --search tavily --out prices.docx"
        ),
        "Go on after an interruption": "codeact report --resume last --out report.html",
    },
)
_INSPECT = Command(
    "inspect",
    actions.inspect,
    [_FILES],
    {
        "Output": (
            Option("--table", "NAME", "Show only this table."),
            o.switch("--csv", "Print one table as clean CSV."),
            o.JSON,
        ),
        "Reading the files": (*_READING, replace(o.MEMORY, help="As for ask."), o.ENGINE),
    },
    {
        "See the columns, their types, and what was changed": "codeact inspect sales.xlsx",
        "Correct a guess": "codeact inspect orders.csv --date-order dmy --type postcode=text",
        "Turn a messy sheet into clean CSV": (
            "codeact inspect report.xlsx --sheet March --csv > march.csv"
        ),
    },
)
_REPLAY = Command(
    "replay",
    actions.replay,
    [_RUN, _optional_files("Newer files, to take the places of the run's.")],
    {
        "The run": (
            o.JSON,
            replace(o.TOOL, help="Call this tool afresh, not as it was recorded."),
        ),
        "Sandbox": (
            *_SANDBOX,
            *(replace(limit, default="the run's") for limit in (o.TIMEOUT, o.MEMORY)),
        ),
        "Reading the files": (
            *o.READING,
            o.CACHE,
            replace(o.ENGINE, help="Run the queries afresh on this cluster."),
        ),
    },
    {
        "Check that the last answer comes out the same": "codeact replay last",
        "Put a saved analysis to this month's data": "codeact replay margin.jsonl april.csv --json",
    },
)
_EXPORT = Command(
    "export",
    actions.export,
    [
        _RUN,
        Argument(
            "out",
            "OUT",
            "Ends in .ipynb, .py, .md, .html or .docx; or in .jsonl for the run itself.",
            paths="files",
        ),
    ],
    {
        "Options": [
            o.switch("--force", "Replace OUT, whatever it holds."),
            o.switch("--work", "Of a report: every draft and review, and not the report."),
        ]
    },
    {
        "A notebook that runs from top to bottom": "codeact export last analysis.ipynb",
        "A page to send to a colleague": "codeact export margin.jsonl margin.html",
    },
)
_COMPARE = Command(
    "compare",
    actions.compare,
    [
        Argument(
            "questions",
            "[QUESTIONS]",
            "A .jsonl file of questions and their answers, or one question in plain words. "
            "The default is the sample questions.",
            paths="files",
        ),
        _optional_files("The one question's tables."),
    ],
    {
        "What to compare": (
            replace(
                o.PLAN_FORMAT,
                metavar="NAME,...",
                help="Any of code, json, xml and text.",
                default="all four",
            ),
            replace(
                o.STRATEGY,
                metavar="NAME,...",
                help="Strategies, or all.",
                offer=[*STRATEGIES, "all"],
            ),
            replace(
                o.MODEL,
                metavar="NAME,...",
                help="Named models from your settings, or the endpoint's. Or set CODEACT_MODEL.",
            ),
        ),
        "The trials": (
            Option("--answer", "VALUE", "The one question's right answer, as text or JSON."),
            Option("--tag", "TAG,...", "Only the questions with any of these tags."),
            Option("--limit", "N", "Only a fixed sample of this many questions.", int, most=10**9),
            Option(
                "--repeats",
                "N",
                "How often each question is asked.",
                int,
                default=actions.REPEATS,
                most=1000,
            ),
            Option(
                "--concurrency",
                "N",
                "How many trials run at once, each in its own sandbox.",
                int,
                default=actions.CONCURRENCY,
                most=64,
            ),
        ),
        "Reports": (
            Option(
                "--out", "DIR", "The folder for reports and runs. It is resumed.", paths="folders"
            ),
            Option("--price", "[MODEL=]IN/OUT", "What a million tokens cost.", is_repeated=True),
            o.JSON,
        ),
        **_SHARED,
        "Model": (o.BASE_URL, o.ROLE, o.PRIVATE),
        "Method": (o.GUIDE, *_LIMITS),
        "Reading the files": _READING,
    },
    {
        "All four plan formats, on ten of the sample questions": "codeact compare --limit 10",
        "Two named models, on your own questions": (
            "codeact compare questions.jsonl --model work,local --plan-format code"
        ),
        "Two strategies on one question, five times each": (
            'codeact compare "How many cups were sold?" sales.csv --answer 3636 \\\n'
            "    --strategy act,reflect --repeats 5"
        ),
    },
)
_STRATEGIES = Command(
    "strategies",
    actions.strategies,
    [Argument("name", "[NAME]", "A strategy, or MODULE:FUNCTION.", STRATEGIES)],
    {},
    {
        "List them": "codeact strategies",
        "Draw one, as a Mermaid flowchart": "codeact strategies hierarchy > flow.mmd",
    },
)
_DOCTOR = Command(
    "doctor",
    actions.doctor,
    [],
    {"Model": (o.MODEL, o.BASE_URL), "Sandbox": _SANDBOX},
    {
        "See where the settings file lies, and what is in effect": "codeact doctor",
        "Try a named model, with a call of a few tokens": "codeact doctor --model work",
    },
)
_CACHE = Command(
    "cache",
    actions.cache,
    [],
    {"Options": [o.switch("--clear", "Remove them all.")]},
    {"See where they lie, and their size": "codeact cache", "Remove them": "codeact cache --clear"},
)
_COMPLETION = Command(
    "completion",
    actions.completion,
    [Argument("shell", "SHELL", "bash, zsh or fish.", SHELLS)],
    {},
    {
        "bash": """echo 'eval "$(codeact completion bash)"' >> ~/.bashrc""",
        "zsh, after compinit": """echo 'eval "$(codeact completion zsh)"' >> ~/.zshrc""",
        "fish": "codeact completion fish > ~/.config/fish/completions/codeact.fish",
    },
)

COMMANDS = {
    command.name: command
    for command in (
        *(_ASK, _CHAT, _REPORT, _INSPECT, _REPLAY, _EXPORT),
        *(_COMPARE, _STRATEGIES, _DOCTOR, _CACHE, _COMPLETION),
    )
}
