"""The table of options, the settings file, and how flags, environment and file combine."""
