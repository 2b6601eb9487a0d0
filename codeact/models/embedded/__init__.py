"""A small open model, run on this machine's CPU by llama.cpp. It needs the extra `local`."""
