"""Opens the figures of an answer to their rows, by having the sandbox run their cells again."""

from codeact.agent.rows.tracer import MAX_ROWS, trace, trace_answer, trace_apart, trace_figures

__all__ = ["MAX_ROWS", "trace", "trace_answer", "trace_apart", "trace_figures"]
