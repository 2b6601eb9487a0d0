import { ListFilter } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Behind, Filter, Table } from "../api/types";
import { capital, count, number } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { ColumnHead, isNumeric, type Sort } from "./ColumnHead";
import { FilterCell } from "./FilterCell";
import { Grid, widthFor } from "./Grid";
import { useRows } from "./useRows";

const MEMBER_WIDTH = 96;

interface Props {
  table: Table;
  /** Show only the rows behind this trail, of which there are `total`. */
  behind?: Behind;
  total?: number;
  /** The columns to light. They come first, so that they are in view. */
  used?: string[];
}

/** A table's rows, which the server sorts and filters. */
export function TableGrid({ table, behind, total = table.rows, used = [] }: Props) {
  const [sort, setSort] = useState<Sort | null>(null);
  const [typed, setTyped] = useState<Record<string, Filter> | null>(null);
  const filters = Object.values(useSettled(typed) ?? {}).filter(
    (one) => one.contains || one.least || one.most,
  );
  const request = { table: table.name, behind, filters, ...sort };
  const rows = useRows(request);
  const shown = rows.count ?? total;

  const columns = table.columns
    .map((column, at) => ({ column, at, isUsed: used.includes(column.name) }))
    .sort((one, other) => Number(other.isUsed) - Number(one.isUsed));
  const widths = columns.map(({ column }) => {
    const least = typed ? (column.type === "date" ? 270 : 160) : 96;
    const summary = behind ? 0 : Math.min(column.summary.length * 0.85, 28);
    return widthFor(Math.max(column.chars, column.name.length + 5, summary), least);
  });
  // Behind a figure, a line means little without its file, whose own column is out of view.
  const members = behind ? table.members : [];
  const lineWord = capital(table.lineWord ?? "no.");

  const head = (
    <>
      <tr>
        <th scope="col" class="line" title={table.lineWord ? `${lineWord} in the file` : undefined}>
          {lineWord}
        </th>
        {columns.map(({ column, isUsed }) => (
          <ColumnHead
            key={column.name}
            {...{ column, isUsed, sort }}
            hasSummary={!behind}
            onSort={setSort}
          />
        ))}
      </tr>
      {typed && (
        <tr class="filters">
          <td class="line" />
          {columns.map(({ column }) => (
            <FilterCell
              key={column.name}
              column={column}
              filter={typed[column.name]}
              onChange={(filter) => setTyped({ ...typed, [column.name]: filter })}
            />
          ))}
        </tr>
      )}
    </>
  );

  function row(index: number) {
    const found = rows.rowAt(index);
    const member = members[found?.member ?? -1];
    return (
      <tr key={index} aria-rowindex={index + 2} class={found ? "" : "is-loading"}>
        <td class="line" title={member}>
          {member && <span class="member">{member}</span>} {found && number(found.line)}
        </td>
        {columns.map(({ column, at, isUsed }) => {
          const text = found?.cells[at];
          const classes = [
            isNumeric(column) && "numeric",
            isUsed && "used",
            text === null && "missing",
          ];
          return (
            <td
              key={at}
              class={classes.filter(Boolean).join(" ")}
              title={text && text.length > 30 ? text : undefined}
            >
              {text === null ? "empty" : text}
            </td>
          );
        })}
      </tr>
    );
  }

  return (
    <div class="table-grid" style={{ "--rows": String(Math.min(total, 14) + (typed ? 2 : 0)) }}>
      {rows.problem && <Failed problem={rows.problem} onRetry={rows.retry} />}
      <Grid
        label={`Rows of ${table.name}`}
        count={shown}
        widths={[
          widthFor(number(table.rows).length, 56) + (members.length ? MEMBER_WIDTH : 0),
          ...widths,
        ]}
        arrangement={JSON.stringify(request)}
        onShow={rows.onShow}
        {...{ head, row }}
      />
      <div class="grid-foot">
        <p role="status">
          {table.mayHaveMore && !filters.length && "The first "}
          {filters.length || table.isPartial
            ? `${number(shown)} of ${count(total, "row")}`
            : count(total, "row")}
          {behind && ` of ${table.label}`}
          {table.width > columns.length &&
            ` · the first ${columns.length} of ${number(table.width)} columns`}
          {table.isPartial && " · only these are shown here, and answers use all"}
        </p>
        <button
          type="button"
          class="button quiet small"
          aria-pressed={typed !== null}
          onClick={() => setTyped(typed ? null : {})}
        >
          <ListFilter /> Filter
        </button>
      </div>
    </div>
  );
}
