import type { Turn } from "../api/types";
import { reply } from "../state/actions";
import { conversation } from "../state/store";
import { Code } from "../ui/Code";
import { Waiting } from "../ui/Waiting";
import { Clarify } from "./Clarify";
import { CodeEditor } from "./CodeEditor";
import { StepView } from "./StepView";

/** A question's steps as they happen. */
export function UnderWay({ turn }: { turn: Turn }) {
  const { draft, steps } = turn;
  const query = conversation.value?.query;
  const last = steps.at(-1);
  const proposed = last?.kind === "cell" && last.state === "proposed" ? last : null;
  return (
    <>
      <ol class="steps">
        {steps.map((step, at) => step !== proposed && <StepView key={at} step={step} />)}
        {draft && (
          <li class="step">
            {draft.words && <p>{draft.words}</p>}
            {draft.code.length > 0 && <Code code={draft.code} />}
          </li>
        )}
      </ol>
      {proposed ? (
        <CodeEditor
          name={`proposed ${turn.number} ${proposed.number}`}
          code={proposed.code.map(([, text]) => text).join("")}
          hint="This code waits for your word. You can change it first."
          onRun={reply}
          onCancel={() => reply(null)}
        />
      ) : query ? (
        <Clarify key={query.question} query={query} />
      ) : (
        <Waiting text={turn.activity?.replace("cell", "step") || "Checking"} />
      )}
    </>
  );
}
