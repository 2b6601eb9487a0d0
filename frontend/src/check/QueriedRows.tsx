import { send } from "../api/client";
import type { Behind, Table, Trail } from "../api/types";
import { TableGrid } from "../grid/TableGrid";
import { here } from "../state/actions";
import { Listing } from "../ui/Code";
import { useLoaded } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";

/** Rows that lie in a database: those that their query gives now, and then the query. */
export function QueriedRows({ behind, rows }: { behind: Behind; rows: Trail["rows"][number] }) {
  const { value, problem, retry } = useLoaded(JSON.stringify(behind), () =>
    send<Table>(here("/queried"), behind),
  );
  return (
    <>
      {problem && <Failed problem={problem} onRetry={retry} />}
      {!value && !problem && <Waiting text="Asking the database" />}
      {value && <TableGrid table={value} behind={behind} used={rows.used} />}
      <h3 class="eyebrow">The query that shows them, as they are now</h3>
      <Listing kind="code wraps">{rows.query}</Listing>
    </>
  );
}
