"""Answers a question: the conversation, its loop, prompts, formats and strategies."""
