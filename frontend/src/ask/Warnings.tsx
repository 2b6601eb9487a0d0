import { useComputed } from "@preact/signals";
import { Doubt } from "../data/Doubt";
import { conversation } from "../state/store";
import { Notice } from "../ui/Notice";

/** An answer's warnings. One that is a doubt about a file comes with the buttons that settle it. */
export function Warnings({ warnings }: { warnings: string[] }) {
  const tables = useComputed(() => conversation.value?.data?.tables).value ?? [];
  const settled =
    useComputed(() => conversation.value?.settled.join("\0")).value?.split("\0") ?? [];
  return warnings.map((warning) => {
    for (const table of tables) {
      const note = table.notes.find((one) => one.isDoubt && warning.includes(one.text));
      if (note && warning.includes(table.label)) {
        return <Doubt key={warning} table={table} note={note} isAway />;
      }
    }
    if (settled.some((doubt) => doubt && warning.includes(doubt))) return null;
    return (
      <Notice key={warning} tone="warning">
        {warning}
      </Notice>
    );
  });
}
