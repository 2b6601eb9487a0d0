import { useComputed } from "@preact/signals";
import { Doubt } from "../data/Doubt";
import { conversation } from "../state/store";
import { Notice } from "../ui/Notice";

/** An answer's warnings. A doubt about a file, there or in its fault, comes with its buttons. */
export function Warnings({ warnings, fault }: { warnings: string[]; fault: string }) {
  // These change far less often than the conversation, which would draw every answer again.
  const tables = useComputed(() => conversation.value?.data?.tables).value ?? [];
  const settled = useComputed(() => conversation.value?.settled.join("\n")).value;

  function doubtIn(text: string, needsChoices = false) {
    for (const table of tables.filter((one) => text.includes(one.label))) {
      const note = table.notes.find((one) => one.isDoubt && text.includes(one.text));
      if (note && (note.choices.length || !needsChoices)) {
        return <Doubt key={text} table={table} note={note} isAway />;
      }
    }
  }

  const isOpen = (text: string) => !settled?.split("\n").some((one) => one && text.includes(one));
  return (
    <>
      {doubtIn(fault, true)}
      {warnings.map(
        (text) =>
          doubtIn(text) ??
          (isOpen(text) && (
            <Notice key={text} tone="warning">
              {text}
            </Notice>
          )),
      )}
    </>
  );
}
