import { ChevronDown, CircleCheck, CodeXml, Download, Pencil } from "lucide-preact";
import { useState } from "preact/hooks";
import { download } from "../api/client";
import type { Answer } from "../api/types";
import { Approve } from "../definitions/Approve";
import { here, runCode } from "../state/actions";
import { attempt } from "../state/store";
import { CodeEditor } from "./CodeEditor";
import { StepView } from "./StepView";
import type { TurnProps } from "./TurnView";

/** The line under an answer, and the work that opens from it. */
export function AnswerFoot({ turn, answer, isOutdated }: TurnProps & { answer: Answer }) {
  const [shown, setShown] = useState<"" | "steps" | "editor">("");
  const isSound = answer.status === "answered" && !isOutdated;
  const code = turn.isCode ? turn.question : turn.code;
  async function run(edited: string) {
    const hasBegun = await runCode(edited);
    if (hasBegun) setShown("");
    return hasBegun;
  }
  if (!turn.steps.length) return null;
  return (
    <>
      <div class="answer-foot">
        {isSound && answer.isChecked && (
          <p class="checked">
            <CircleCheck /> Computed from your data{answer.isVerified && ", twice"}
          </p>
        )}
        {isSound && answer.canApprove && <Approve turn={turn.number} />}
        {answer.table && (
          <button
            type="button"
            class="button quiet small"
            onClick={() => attempt(download(`/api${here(`/turns/${turn.number}/table.csv`)}`))}
          >
            <Download /> Download table
          </button>
        )}
        <button
          type="button"
          class="button quiet small"
          aria-expanded={shown !== ""}
          onClick={() => setShown(shown ? "" : "steps")}
        >
          <CodeXml /> Code <ChevronDown class="turns" />
        </button>
      </div>
      {shown === "steps" && (
        <div class="work">
          <ol class="steps">
            {turn.steps.map((step, at) => (
              <StepView key={at} step={step} />
            ))}
          </ol>
          <div class="actions">
            {code && (
              <button type="button" class="button small" onClick={() => setShown("editor")}>
                <Pencil /> Edit and run
              </button>
            )}
            <span class="aside">
              {answer.seconds.toFixed(1)} s · {answer.credit}
            </span>
          </div>
        </div>
      )}
      {shown === "editor" && (
        <CodeEditor
          name={`code ${turn.number}`}
          code={code}
          hint="It runs in the sandbox, and this answer stays as it is."
          onRun={run}
          onCancel={() => setShown("steps")}
        />
      )}
    </>
  );
}
