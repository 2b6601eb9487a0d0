import { Sigma, Table2, TriangleAlert } from "lucide-preact";
import type { Conversation } from "../api/types";
import { TableGrid } from "../grid/TableGrid";
import { go, link, route } from "../state/route";
import { count } from "../ui/format";
import { Waiting } from "../ui/Waiting";
import { DataProblem } from "./DataProblem";
import { Reading } from "./Reading";

const MOST_CHIPS = 5;

export function TablesView({ open }: { open: Conversation }) {
  const { view, item } = route.value;
  const tables = open.data?.tables ?? [];
  const table = tables.find((one) => one.name === item) ?? tables[0];
  if (!table) {
    return (
      <div class="empty">
        {open.opening.problem ? (
          <DataProblem open={open} />
        ) : (
          <Waiting text="Reading the data" progress={open.job.progress} />
        )}
      </div>
    );
  }
  const doubts = table.notes.filter((note) => note.isDoubt).length;
  const key = `${open.dataVersion} ${table.name}`;
  return (
    <div class="data">
      <div class="data-bar">
        {tables.length > MOST_CHIPS ? (
          <select
            aria-label="Table"
            value={table.name}
            onChange={(event) => go(link(open.id, view, event.currentTarget.value))}
          >
            {tables.map((one) => (
              <option key={one.name} value={one.name}>
                {one.name} ({count(one.rows, "row")})
                {one.notes.some((note) => note.isDoubt) && ", in doubt"}
              </option>
            ))}
          </select>
        ) : (
          <nav class="chips" aria-label="Tables">
            {tables.map((one) => (
              <a
                key={one.name}
                href={link(open.id, view, one.name)}
                aria-current={one === table && "page"}
              >
                {one.isTotals ? <Sigma /> : <Table2 />} <span>{one.name}</span>
              </a>
            ))}
          </nav>
        )}
        <nav class="segments" aria-label="Views of the table">
          <a href={link(open.id, "data", table.name)} aria-current={view === "data" && "page"}>
            Rows
          </a>
          <a
            href={link(open.id, "reading", table.name)}
            aria-current={view === "reading" && "page"}
          >
            How it was read
            {doubts > 0 && (
              <span class="doubt-count">
                <TriangleAlert /> <span class="unseen">{count(doubts, "doubt")}</span>
              </span>
            )}
          </a>
        </nav>
      </div>
      {view === "data" ? (
        <TableGrid key={key} table={table} />
      ) : (
        <Reading key={key} table={table} />
      )}
    </div>
  );
}
