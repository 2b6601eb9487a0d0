import type { Answer } from "../api/types";
import { ask, runCode } from "../state/actions";
import { Blocks } from "../ui/Blocks";
import { Failed, Notice } from "../ui/Notice";
import type { TurnProps } from "./TurnView";

/** Says first of all why an answer cannot be trusted. A sound answer has no such box. */
export function Verdict({ turn, answer, isOutdated, problem }: TurnProps & { answer: Answer }) {
  const again = () => (turn.isCode ? runCode : ask)(turn.question);
  const button = (
    <button type="button" class="button" onClick={again}>
      {turn.isCode ? "Run it again" : "Ask again"}
    </button>
  );
  if (problem) return <Failed problem={problem} onRetry={again} />;
  switch (answer.status) {
    case "stopped":
      return (
        <Notice tone="info" title="You stopped this before it had an answer" actions={button} />
      );
    case "error":
      return (
        <Notice
          tone="failure"
          title={turn.isCode ? "The code failed" : "There is no answer"}
          actions={!turn.isCode && button}
        >
          <Blocks blocks={answer.blocks} />
        </Notice>
      );
    case "limit":
      return (
        <Notice tone="failure" title="This was cut short, so there is no answer" actions={button}>
          Try a narrower question, or ask for one part at a time.
        </Notice>
      );
    case "ungrounded":
      return (
        <Notice tone="failure" title="Do not rely on this answer" actions={button}>
          {answer.fault || "The warning below says why."}
        </Notice>
      );
  }
  if (isOutdated) {
    return (
      <Notice tone="warning" title="This answer is out of date" actions={button}>
        The data, or how it is read, has changed since.
      </Notice>
    );
  }
  return answer.status === "unanswerable" ? (
    <Notice tone="info" title="The data cannot answer this" />
  ) : null;
}
