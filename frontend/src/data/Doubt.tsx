import { send } from "../api/client";
import type { Note, Table } from "../api/types";
import { here } from "../state/actions";
import { go, link, route } from "../state/route";
import { toast } from "../state/store";
import { capital, count } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Notice } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";

export async function correct(table: Table, correction: object): Promise<void> {
  const body = { table: table.name, ...correction };
  const began = route.value.id;
  const { id } = await send<{ id: string }>(here("/corrections"), body);
  if (id === began) {
    toast.value = { text: "The data has been read again." };
    return;
  }
  toast.value = {
    text: "The earlier answers do not fit this reading, so this is a new conversation.",
  };
  if (route.value.id === began) go(link(id));
}

interface Props {
  table: Table;
  note: Note;
  /** Whether it stands away from its table, and so must name it and lead to it. */
  isAway?: boolean;
}

/** Something that the loader was unsure of, as a question with buttons. */
export function Doubt({ table, note, isAway }: Props) {
  const { isBusy, problem, run } = useAction();
  const hasChoices = note.choices.length > 0;
  const actions = (hasChoices || isAway) && (
    <>
      {note.choices.map((label, at) => (
        <button
          type="button"
          class="button"
          key={label}
          disabled={isBusy}
          onClick={() => run(() => correct(table, { choice: [note.index, at] }))}
        >
          {label}
          {at === 0 && note.isGuessed && <small>as read now</small>}
        </button>
      ))}
      {isAway && <a href={link(route.value.id, "reading", table.name)}>See how it was read</a>}
    </>
  );
  const title = hasChoices ? "Which is right?" : "Worth a look";
  return (
    <Notice
      tone={hasChoices ? "question" : "warning"}
      title={isAway ? `${title} · ${table.label}` : title}
      actions={actions}
    >
      {capital(note.text)}
      {note.alsoIn > 0 &&
        ` Your choice holds for ${count(note.alsoIn, "other column")} like it too.`}
      {isBusy && <Waiting text="Reading the data again" />}
      {problem && (
        <p class="failure-text" role="alert">
          {problem.text}
        </p>
      )}
    </Notice>
  );
}
