import { ArrowUp, Square } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { send } from "../api/client";
import { ask, here, stop } from "../state/actions";
import { draftOf } from "../state/drafts";

interface Props {
  id: string;
  isBusy: boolean;
  isFirst: boolean;
}

export function Composer({ id, isBusy, isFirst }: Props) {
  const draft = draftOf(id);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus({ preventScroll: true }), []);

  async function submit(event: Event) {
    event.preventDefault();
    const text = draft.value;
    if (isBusy || !text.trim()) return;
    // The text leaves the box only once the server has it.
    if ((await ask(text)) && draft.value.startsWith(text))
      draft.value = draft.value.slice(text.length);
  }

  function type(text: string) {
    if (!draft.value) send(here("/warm")).catch(() => null);
    draft.value = text;
  }

  return (
    <form class="composer" onSubmit={submit}>
      <div class="composer-box">
        <textarea
          ref={box}
          rows={1}
          aria-label="Your question"
          placeholder={isFirst ? "Ask about your data" : "Ask a follow-up"}
          value={draft.value}
          onInput={(event) => type(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
          }}
        />
        {isBusy ? (
          <button type="button" class="button" key="stop" onClick={stop}>
            <Square class="filled" /> Stop
          </button>
        ) : (
          <button
            type="submit"
            class="button primary icon"
            key="ask"
            aria-label="Ask"
            disabled={!draft.value.trim()}
          >
            <ArrowUp />
          </button>
        )}
      </div>
    </form>
  );
}
