import { useMemo, useRef } from "preact/hooks";
import type { Role, Sheet } from "../api/types";
import { Grid, widthFor } from "../grid/Grid";
import { letters, number } from "../ui/format";
import type { Selection } from "./Corrections";

const ROLES: Record<Role, string> = {
  header: "Header",
  data: "Data",
  total: "Total",
  other: "Other table",
  note: "Note",
  blank: "",
};

const LOOKS_NUMERIC = /^-?[\d.,]+(e[-+]?\d+)?%?$/;

interface Props {
  sheet: Sheet;
  label: string;
  selection: Selection | null;
  onSelect: (selection: Selection) => void;
}

/** A sheet's cells as they lie. A drag, or a click and a shift-click, selects a range. */
export function SheetGrid({ sheet, label, selection, onSelect }: Props) {
  const anchor = useRef<[number, number] | null>(null);
  const widths = useMemo(() => {
    // Titles and footnotes run over their cells, so they have no say in a column's width.
    const rows = sheet.rows.filter((row) => row.role !== "note").slice(0, 100);
    return (sheet.rows[0]?.cells ?? []).map((_, at) =>
      Math.min(260, widthFor(Math.max(0, ...rows.map((row) => row.cells[at]?.length ?? 0)))),
    );
  }, [sheet]);

  function select(line: number, column: number, isExtended: boolean) {
    if (!isExtended || !anchor.current) anchor.current = [line, column];
    const [fromLine, fromColumn] = anchor.current;
    onSelect({
      top: Math.min(line, fromLine),
      bottom: Math.max(line, fromLine),
      left: Math.min(column, fromColumn),
      right: Math.max(column, fromColumn),
    });
  }

  function row(index: number) {
    const found = sheet.rows[index];
    if (!found) return null;
    const { line, role = "blank", cells } = found;
    const isSelected = (at: number) =>
      selection &&
      line >= selection.top &&
      line <= selection.bottom &&
      at >= selection.left &&
      at <= selection.right;
    return (
      <tr key={line} class={`is-${role}`} aria-rowindex={index + 2}>
        <td class="line">
          <span class="role-name">{ROLES[role]}</span> {number(line)}
        </td>
        {cells.map((text, at) => (
          <td
            key={at}
            class={`${LOOKS_NUMERIC.test(text ?? "") ? "numeric" : ""} ${isSelected(at) ? "selected" : ""}`}
            title={text && text.length > 24 ? text : undefined}
            onPointerDown={(event) => select(line, at, event.shiftKey)}
            onPointerEnter={(event) => event.buttons === 1 && select(line, at, true)}
          >
            {text}
          </td>
        ))}
      </tr>
    );
  }

  const head = (
    <tr>
      <th scope="col" class="line">
        Read as
      </th>
      {widths.map((_, at) => (
        <th key={at} scope="col">
          {letters(at)}
        </th>
      ))}
    </tr>
  );
  return (
    <div class="table-grid">
      <Grid
        class="sheet"
        label={`${label}, as it lies`}
        count={sheet.rows.length}
        widths={[128, ...widths]}
        {...{ head, row }}
      />
      <div class="grid-foot">
        <p>
          {label}
          {!sheet.isWhole && ` · its first ${number(sheet.rows.length)} ${sheet.lineWord}s`}
        </p>
      </div>
    </div>
  );
}
