"""What `codeact --help` says. It stands apart from the commands, which take longer to import."""

SUMMARY = "Ask questions about your tables. A model writes Python, and a sandbox runs it."
EXAMPLES = {
    "Ask one question": 'codeact ask "Which drink sold the most cups?" sales.csv',
    "Explore, with questions that build on each other": "codeact chat sales.csv costs.xlsx",
    "Hand the last analysis on": "codeact export last analysis.ipynb",
}
SUMMARIES = {
    "ask": "Answer one question about some tables.",
    "chat": "Hold a conversation about some tables. In it, /help lists its commands.",
    "report": "Write a researched, reviewed report on some tables.",
    "inspect": "Show how files are read, with no model and no sandbox.",
    "replay": "Run a saved analysis again, with no model.",
    "export": "Write a run as a notebook, a script, a page or a document.",
    "compare": "Score plan formats, strategies and models on the same questions.",
    "strategies": "List the strategies and their roles, or print one's flow.",
    "doctor": "Show your settings, what works here, and how to fix what doesn't.",
    "cache": "Show or clear the tables that are kept of large files.",
    "completion": "Print the script that completes commands, options and values.",
}
