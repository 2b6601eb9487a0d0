import type { Sheet, Table } from "../api/types";
import { TYPES } from "../grid/ColumnHead";
import { letters } from "../ui/format";
import { submitted, useAction } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { correct } from "./Doubt";

const MOST_HEADER_ROWS = 4;

/** Some cells of a sheet, by line and by column from 0. Both ends are included. */
export interface Selection {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

interface Props {
  table: Table;
  file: number;
  sheet: Sheet;
  selection: Selection | null;
}

/** Where the header and the table lie. A selection in the sheet fills the fields in. */
export function Layout({ table, file, sheet, selection }: Props) {
  const { isBusy, problem, run } = useAction();
  const apply = submitted((fields) => run(() => correct(table, { file, ...fields })));
  const lines = sheet.rows.filter((row) => row.role === "header").map((row) => row.line);
  const [first, last] = selection ? [selection.top, selection.bottom] : [lines[0], lines.at(-1)];
  const header =
    first && last && last > first && last - first < MOST_HEADER_ROWS ? `${first}-${last}` : first;
  const isRange = selection && selection.bottom > selection.top;
  const range = isRange
    ? `${letters(selection.left)}${selection.top}:${letters(selection.right)}${selection.bottom}`
    : "";
  return (
    <fieldset class="form" disabled={isBusy}>
      <legend class="eyebrow">Not right?</legend>
      <p class="aside">Click the header in the sheet, or drag across the whole table.</p>
      <form class="form-row" onSubmit={apply}>
        <label>
          Header {sheet.lineWord}
          <input
            name="header_row"
            required
            defaultValue={String(header ?? "")}
            placeholder="3, 3-4 or none"
          />
        </label>
        <button type="submit" class="button">
          Use as header
        </button>
      </form>
      <form class="form-row" onSubmit={apply}>
        <label>
          Range
          <input name="range" required defaultValue={range} placeholder="A6:C42" />
        </label>
        <button type="submit" class="button">
          Read only this
        </button>
      </form>
      {problem && <Failed problem={problem} />}
      {sheet.isCorrected && (
        <button
          type="button"
          class="button quiet"
          onClick={() => run(() => correct(table, { undo: true }))}
        >
          Undo all corrections
        </button>
      )}
    </fieldset>
  );
}

export function ColumnTypes({ table }: { table: Table }) {
  const { isBusy, problem, run } = useAction();
  return (
    <fieldset class="column-types" disabled={isBusy}>
      <legend class="eyebrow">Column types</legend>
      {problem && <Failed problem={problem} />}
      {table.columns.map(({ name, type }) => (
        <label key={name}>
          <span title={name}>{name}</span>
          <select
            value={type}
            onChange={(event) => {
              const types = { [name]: event.currentTarget.value };
              run(() => correct(table, { types }));
            }}
          >
            {Object.entries({ [type]: [type], ...TYPES }).map(([value, [label]]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
      ))}
    </fieldset>
  );
}
