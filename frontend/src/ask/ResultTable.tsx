import { useState } from "preact/hooks";
import type { Result } from "../api/types";
import { Figure } from "../check/Figure";
import { number } from "../ui/format";
import { Line } from "../ui/Line";

const WHOLE_ROWS = 15;
const FIRST_ROWS = 10;
const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

interface Props {
  result: Result;
  /** The answer whose table this is. Its cells then open to their rows. */
  turn?: number;
}

export function ResultTable({ result, turn }: Props) {
  const { names, numeric } = result;
  const [isWhole, setWhole] = useState(result.rows.length <= WHOLE_ROWS);
  // The table is one stop for the Tab key, and the arrow keys move inside it.
  const [[focusRow, focusColumn], setFocus] = useState([0, Math.max(0, numeric.lastIndexOf(true))]);
  const rows = isWhole ? result.rows : result.rows.slice(0, FIRST_ROWS);

  function move(event: KeyboardEvent) {
    const cell = (event.target as HTMLElement).closest("td");
    const [down, right] = MOVES[event.key] ?? [];
    if (!cell || down === undefined || right === undefined) return;
    const row = (cell.parentElement as HTMLTableRowElement).sectionRowIndex + down;
    const column = cell.cellIndex + right;
    const next = cell.closest("tbody")?.rows[row]?.cells[column]?.querySelector("button");
    if (!next) return;
    event.preventDefault();
    setFocus([row, column]);
    next.focus();
  }

  function cell(cells: string[], row: number, column: number) {
    const text = cells[column] ?? "";
    const words = result.cells?.[row]?.[column];
    if (words) return <Line words={words} turn={turn} />;
    if (!turn) return text;
    const labels = cells.filter((_, at) => at < column && (!numeric[at] || at === 0)).slice(0, 2);
    return (
      <Figure
        place={{ turn, cell: [row, column] }}
        text={text}
        label={[...labels, names[column]].join(" · ")}
        isTabStop={row === focusRow && column === focusColumn}
      />
    );
  }

  return (
    <figure class={result.cells ? "result is-written" : "result"}>
      <div class="result-scroll" tabIndex={turn && !result.cells ? undefined : 0}>
        <table onKeyDown={move}>
          <thead>
            <tr>
              {names.map((name, at) => (
                <th key={at} scope="col" class={numeric[at] ? "numeric" : ""}>
                  {name || <span class="unseen">Label</span>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((_, column) => (
                  <td key={column} class={numeric[column] ? "numeric" : ""}>
                    {cell(cells, row, column)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!isWhole && (
        <button type="button" class="button quiet small" onClick={() => setWhole(true)}>
          Show {number(result.rows.length - FIRST_ROWS)} more rows
        </button>
      )}
      {result.caption.length > 0 && (
        <figcaption>
          <Line words={result.caption} />
        </figcaption>
      )}
    </figure>
  );
}
