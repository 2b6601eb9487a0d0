import { useId } from "preact/hooks";
import type { Query } from "../api/types";
import { reply } from "../state/actions";
import { conversation } from "../state/store";
import { submitted } from "../ui/hooks";
import { Notice } from "../ui/Notice";

/** A question back to the user. Their own question waits until they reply or skip it. */
export function Clarify({ query }: { query: Query }) {
  const { question, choices } = query;
  const label = useId();
  // The loader understands only its own choices, where a model takes any words.
  const notes = conversation.value?.data?.tables.flatMap((table) => table.notes) ?? [];
  const takesWords = !notes.some((note) => note.isDoubt && question.includes(note.text));
  const actions = (
    <fieldset class="clarify" aria-labelledby={label}>
      {choices.map((choice) => (
        <button type="button" class="button" key={choice} onClick={() => reply(choice)}>
          {choice}
        </button>
      ))}
      <form class="form-row" onSubmit={submitted(({ text }) => reply(text?.trim() || null))}>
        {takesWords && (
          <>
            <input
              name="text"
              required
              autocomplete="off"
              aria-label="Your reply"
              placeholder={choices.length ? "Or say it in your own words" : "Your reply"}
            />
            <button type="submit" class="button">
              Reply
            </button>
          </>
        )}
        <button type="button" class="button quiet" onClick={() => reply(null)}>
          Skip
        </button>
      </form>
    </fieldset>
  );
  return (
    <div role="alert">
      <Notice tone="question" actions={actions}>
        <strong id={label}>{question}</strong>
      </Notice>
    </div>
  );
}
