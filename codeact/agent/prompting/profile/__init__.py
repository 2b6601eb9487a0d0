"""What the model is told about the tables, in as few tokens as will do."""

from codeact.agent.prompting.profile.profile import Profile

__all__ = ["Profile"]
