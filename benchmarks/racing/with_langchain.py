"""LangChain's DataFrame agent. Usage: with_langchain.py FILE QUESTION"""

import sys

import pandas as pd
from langchain_experimental.agents import create_pandas_dataframe_agent
from langchain_openai import ChatOpenAI

df = pd.read_csv(sys.argv[1], parse_dates=["date", "datetime"])
agent = create_pandas_dataframe_agent(
    ChatOpenAI(model="langchain"), df, agent_type="tool-calling", allow_dangerous_code=True
)
print(agent.invoke(sys.argv[2])["output"])
