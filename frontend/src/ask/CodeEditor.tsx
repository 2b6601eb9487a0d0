import { Play } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { draftOf } from "../state/drafts";
import { route } from "../state/route";

interface Props {
  /** What the edit is kept under, until it has run. */
  name: string;
  code: string;
  hint: string;
  onRun: (code: string) => Promise<boolean>;
  onCancel: () => void;
}

export function CodeEditor({ name, code, hint, onRun, onCancel }: Props) {
  const draft = draftOf(`${route.value.id} ${name}`);
  const text = draft.value || code;
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  async function run(event: Event) {
    event.preventDefault();
    await onRun(text);
  }
  function cancel() {
    draft.value = "";
    onCancel();
  }
  return (
    <form class="editor" onSubmit={run}>
      <textarea
        ref={box}
        aria-label="Code"
        spellcheck={false}
        rows={Math.min(24, text.split("\n").length + 1)}
        defaultValue={text}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onKeyDown={(event) =>
          event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event)
        }
      />
      <div class="actions">
        <button type="submit" class="button primary">
          <Play /> Run
        </button>
        <button type="button" class="button" onClick={cancel}>
          Cancel
        </button>
        <span class="aside">{hint}</span>
      </div>
    </form>
  );
}
