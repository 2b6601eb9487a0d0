import { CalendarRange } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { get, send } from "../api/client";
import type { Conversation, Definitions } from "../api/types";
import { DataProblem } from "../data/DataProblem";
import { here } from "../state/actions";
import { draftOf } from "../state/drafts";
import { toast } from "../state/store";
import { Listing } from "../ui/Code";
import { submitted, useAction, useLoaded } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { Examples } from "./Examples";

const HINT = "The fiscal year starts in April.\nRevenue is the amount, without cancelled orders.";

export function DefinitionsView({ open }: { open: Conversation }) {
  const { problem, retry } = useLoaded(open.id, () => get(here("/definitions")));
  const { definitions } = open;
  return (
    <div class="thread">
      <div class="column stack">
        {definitions ? (
          <>
            <Editor id={open.id} definitions={definitions} />
            <Examples examples={definitions.examples} />
            {definitions.others.map(({ path, text }) => (
              <div key={path}>
                <h2 class="eyebrow">Also in force, from {path}</h2>
                <Listing kind="code">{text}</Listing>
              </div>
            ))}
          </>
        ) : open.opening.problem ? (
          <DataProblem open={open} />
        ) : problem ? (
          <Failed problem={problem} onRetry={retry} />
        ) : (
          <Waiting text="Opening" />
        )}
      </div>
    </div>
  );
}

function whereKept({ isShared, place }: Definitions): string {
  if (isShared) return "They hold for all the data that you bring to this app.";
  return place === "uploaded"
    ? "They came with your files, and only the copy here is changed."
    : `They are kept in ${place}.`;
}

function Editor({ id, definitions }: { id: string; definitions: Definitions }) {
  const { isBusy, problem, run } = useAction();
  // An empty draft means no edit, so a text that was cleared is kept as one line break.
  const draft = draftOf(`${id} definitions`);
  const before = useRef(definitions.text);
  if (!draft.value || problem) before.current = definitions.text;
  const text = draft.value === "\n" ? "" : draft.value || definitions.text;
  const isChanged = text.trim() !== definitions.text;
  useEffect(() => {
    if (!isChanged && !isBusy && draft.value === draft.value.trim()) draft.value = "";
  }, [definitions.text, isBusy]);
  async function save() {
    await send(here("/definitions"), { text, before: before.current }, "PUT");
    before.current = text.trim();
    draft.value = text.trim() || "\n";
    toast.value = { text: "Saved. The next question follows them." };
  }
  return (
    <form class="form definitions" onSubmit={submitted(() => run(save))}>
      <h2 class="title">Your definitions</h2>
      <p class="aside">
        Write what a new colleague would need to know. The model reads it with every question, also
        in private. {whereKept(definitions)}
      </p>
      <textarea
        aria-label="Definitions"
        rows={8}
        placeholder={HINT}
        value={text}
        onInput={(event) => (draft.value = event.currentTarget.value || "\n")}
      />
      {problem && <Failed problem={problem} />}
      <div class="actions">
        <button type="submit" class="button primary" disabled={isBusy || !isChanged}>
          Save
        </button>
        {isChanged ? (
          <button type="button" class="button quiet" onClick={() => (draft.value = "")}>
            Discard the changes
          </button>
        ) : (
          definitions.fiscalYear && (
            <p class="remark">
              <CalendarRange /> {definitions.fiscalYear}
            </p>
          )
        )}
      </div>
    </form>
  );
}
