import { ChevronDown } from "lucide-preact";
import { send } from "../api/client";
import type { Definitions } from "../api/types";
import { here } from "../state/actions";
import { attempt } from "../state/store";
import { Code } from "../ui/Code";

/** The approved answers, whose code the model is shown with like questions. */
export function Examples({ examples }: Pick<Definitions, "examples">) {
  const forget = (question: string) =>
    attempt(send(here("/definitions/examples"), { question }, "DELETE"));
  return (
    <div class="examples">
      <h2 class="eyebrow">Approved answers</h2>
      <p class="aside">
        Approve an answer that is right, and the model works out like questions in the same way.
      </p>
      {examples.map(({ question, code }) => (
        <details key={question}>
          <summary>
            {question} <ChevronDown />
          </summary>
          <Code code={code} />
          <button type="button" class="button quiet small" onClick={() => forget(question)}>
            Take the approval back
          </button>
        </details>
      ))}
    </div>
  );
}
