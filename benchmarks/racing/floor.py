"""The floor: plain pandas. Usage: floor.py FILE CODE"""

import sys

import pandas as pd

names = {"df": pd.read_csv(sys.argv[1], parse_dates=["date", "datetime"])}
exec(sys.argv[2], names)
print(names["result"])
