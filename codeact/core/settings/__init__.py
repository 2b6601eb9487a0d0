"""The settings file, its named models, and which of flag, environment and file has the say."""
