import { CornerDownRight } from "lucide-preact";
import { memo } from "preact/compat";
import type { Earlier, Problem, Turn } from "../api/types";
import { AnswerView } from "./AnswerView";
import { Question } from "./Question";
import { UnderWay } from "./UnderWay";

export interface TurnProps {
  turn: Turn;
  earlier?: Earlier;
  isOutdated: boolean;
  /** Why the turn failed, if it has just done so. */
  problem: Problem | null;
}

/** One question. It is drawn again only when it changes, so a long conversation stays quick. */
export const TurnView = memo((props: TurnProps) => {
  const { turn } = props;
  return (
    <article class="turn">
      <Question text={turn.isCode ? "Your own code" : turn.question} />
      {turn.replies.map((text) => (
        <p class="remark" key={text}>
          <CornerDownRight /> You said: {text}
        </p>
      ))}
      {turn.answer ? <AnswerView {...props} answer={turn.answer} /> : <UnderWay turn={turn} />}
    </article>
  );
});
