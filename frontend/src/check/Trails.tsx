import { useState } from "preact/hooks";
import type { Place, Trail } from "../api/types";
import { TableGrid } from "../grid/TableGrid";
import { conversation } from "../state/store";
import { capital, count, letters } from "../ui/format";
import { QueriedRows } from "./QueriedRows";

/** A figure's trail, or for a chart that of the bar or point that the user picks. */
export function Trails({ place, trails }: { place: Place; trails: Trail[] }) {
  const [at, setAt] = useState(0);
  const trail = trails[at];
  return (
    <>
      {"chart" in place && (
        <label class="form">
          <span class="eyebrow">Bar or point</span>
          <select value={at} onChange={(event) => setAt(Number(event.currentTarget.value))}>
            {trails.map((one, index) => (
              <option key={index} value={index}>
                {one.labels.filter(Boolean).join(" · ")}: {one.figure}
              </option>
            ))}
          </select>
        </label>
      )}
      {trail && <OneTrail key={at} place={place} trail={trail} />}
    </>
  );
}

function OneTrail({ place, trail }: { place: Place; trail: Trail }) {
  return (
    <div>
      <h3 class="eyebrow">How it was worked out</h3>
      <Steps place={place} trail={trail} />
    </div>
  );
}

/** A trail's steps and rows. One that is worked out from parts shows one part at a time. */
function Steps({ place, trail }: { place: Place; trail: Trail }) {
  const [at, setAt] = useState(0);
  const shown = trail.parts[at];
  if (!shown) {
    return (
      <>
        <ol class="trail">
          {trail.steps.map((step, index) => (
            <li key={index}>{step}</li>
          ))}
        </ol>
        <Rows place={place} trail={trail} />
      </>
    );
  }
  return (
    <>
      <div class="formula">
        <p>{capital(trail.steps.join(", then "))}</p>
        <fieldset class="segments" aria-label="Parts of the figure">
          {trail.parts.map((part, index) => (
            <button
              type="button"
              key={index}
              aria-pressed={index === at}
              onClick={() => setAt(index)}
            >
              {letters(index)}
              {part.figure ? ` = ${part.figure}` : rowsOf(part)}
            </button>
          ))}
        </fieldset>
      </div>
      <Steps key={at} place={place} trail={shown} />
    </>
  );
}

function rowsOf({ rows }: Trail): string {
  return rows.length === 1 && rows[0]?.count ? `, from ${count(rows[0].count, "row")}` : "";
}

function Rows({ place, trail }: { place: Place; trail: Trail }) {
  const [at, setAt] = useState(0);
  const rows = trail.rows[at];
  const table = conversation.value?.data?.tables.find((one) => one.name === rows?.table);
  if (!rows || !table) return null;
  const behind = { place, path: trail.path, at };
  return (
    <div class="check-rows">
      <h3 class="eyebrow">
        The {rows.count === null ? "rows" : count(rows.count, "row")} behind it
      </h3>
      {trail.rows.length > 1 && (
        <fieldset class="segments" aria-label="Tables">
          {trail.rows.map((some, index) => (
            <button
              type="button"
              key={index}
              aria-pressed={index === at}
              onClick={() => setAt(index)}
            >
              {some.table}
            </button>
          ))}
        </fieldset>
      )}
      {rows.query ? (
        <QueriedRows key={at} behind={behind} rows={rows} />
      ) : (
        <TableGrid
          key={table.name}
          table={table}
          behind={behind}
          total={rows.count ?? 0}
          used={rows.used}
        />
      )}
    </div>
  );
}
