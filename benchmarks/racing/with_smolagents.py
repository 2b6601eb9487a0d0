"""smolagents' CodeAgent. Usage: with_smolagents.py FILE QUESTION"""

import sys

import pandas as pd
from smolagents import CodeAgent, OpenAIServerModel

df = pd.read_csv(sys.argv[1], parse_dates=["date", "datetime"])
agent = CodeAgent([], OpenAIServerModel("smolagents"), additional_authorized_imports=["pandas"])
print(agent.run(sys.argv[2], additional_args={"df": df}))
