import { send } from "../api/client";
import type { Conversation, Way } from "../api/types";
import { ask, here, runCode, stop } from "../state/actions";
import { draftOf } from "../state/drafts";
import { app, attempt } from "../state/store";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { Question } from "./Question";

/** A question that has been sent, while the sandbox and the model start or after they could not. */
export function Pending({ open }: { open: Conversation }) {
  const { job } = open;
  const isCode = job.kind === "run";
  const progress = job.progress ?? open.opening.progress ?? app.value?.model.job.progress;
  const retry = () => (isCode ? runCode : ask)(job.text);
  async function settle(way: Way) {
    if (await attempt(send(here("/open"), { ways: [way] }))) retry();
  }
  function takeBack() {
    const draft = draftOf(open.id);
    draft.value = [job.text, draft.value].join("\n").trim();
    stop();
  }
  return (
    <article class="turn">
      <Question text={isCode ? "Your own code" : job.text} />
      {job.problem ? (
        <Failed problem={job.problem} onRetry={retry} onWay={settle}>
          {!isCode && (
            <button type="button" class="button quiet" onClick={takeBack}>
              Edit the question
            </button>
          )}
        </Failed>
      ) : (
        <Waiting text="Getting ready" progress={progress} />
      )}
    </article>
  );
}
