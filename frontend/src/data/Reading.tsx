import { useState } from "preact/hooks";
import { send } from "../api/client";
import type { Sheet, Table } from "../api/types";
import { here } from "../state/actions";
import { capital } from "../ui/format";
import { useLoaded } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { ColumnTypes, Layout, type Selection } from "./Corrections";
import { Doubt } from "./Doubt";
import { SheetGrid } from "./SheetGrid";

const FIRST_NOTES = 3;

/** "How it was read": the sheet as it lies, what the loader made of it, and the corrections. */
export function Reading({ table }: { table: Table }) {
  const [isWhole, setWhole] = useState(false);
  const [file, setFile] = useState(0);
  const [selection, setSelection] = useState<Selection | null>(null);
  const {
    value: sheet,
    problem,
    retry,
  } = useLoaded(String(file), () =>
    send<Sheet | null>(here("/sheet"), { table: table.name, file }),
  );
  const changes = table.notes.filter((note) => !note.isDoubt);
  return (
    <div class="reading">
      <div class="reading-sheet">
        {table.files.length > 1 && (
          <select
            aria-label="File"
            onChange={(event) => setFile(event.currentTarget.selectedIndex)}
          >
            {table.files.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        {problem && <Failed problem={problem} onRetry={retry} />}
        {sheet === undefined && !problem && <Waiting text="Opening the file" />}
        {sheet === null && (
          <p class="empty aside">
            This source names its own columns, so there was no layout to work out.
          </p>
        )}
        {sheet && (
          <SheetGrid
            sheet={sheet}
            label={table.files[file] ?? table.label}
            selection={selection}
            onSelect={setSelection}
          />
        )}
      </div>
      <div class="reading-side">
        {table.notes.map(
          (note) =>
            note.isDoubt && !note.isRepeat && <Doubt key={note.index} table={table} note={note} />,
        )}
        <div>
          <h2 class="eyebrow">What was done</h2>
          {changes.length ? (
            <ul class={isWhole || changes.length <= FIRST_NOTES ? "notes" : "notes is-short"}>
              {(isWhole ? changes : changes.slice(0, FIRST_NOTES)).map((note) => (
                <li key={note.index}>
                  <p>{capital(note.text)}</p>
                </li>
              ))}
            </ul>
          ) : (
            <p class="aside">Nothing had to be changed.</p>
          )}
          {!isWhole && changes.length > FIRST_NOTES && (
            <button type="button" class="button quiet small" onClick={() => setWhole(true)}>
              Show all {changes.length}
            </button>
          )}
        </div>
        {sheet && <Layout key={JSON.stringify(selection)} {...{ table, file, sheet, selection }} />}
        {table.files.length > 0 && <ColumnTypes table={table} />}
      </div>
    </div>
  );
}
