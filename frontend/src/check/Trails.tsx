import { useState } from "preact/hooks";
import type { Place, Trail } from "../api/types";
import { TableGrid } from "../grid/TableGrid";
import { conversation } from "../state/store";
import { Listing } from "../ui/Code";
import { count } from "../ui/format";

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
  const [shown, setShown] = useState(trail.parts[0] ?? trail);
  return (
    <>
      <div>
        <h3 class="eyebrow">How it was worked out</h3>
        {trail.parts.length > 0 && (
          <>
            <p class="formula">{trail.steps.at(-1)}</p>
            <fieldset class="segments" aria-label="Parts of the figure">
              {trail.parts.map((part, at) => (
                <button
                  type="button"
                  key={at}
                  aria-pressed={part === shown}
                  onClick={() => setShown(part)}
                >
                  {part.figure}
                </button>
              ))}
            </fieldset>
          </>
        )}
        <ol class="trail">
          {shown.steps.map((step, at) => (
            <li key={at}>{step}</li>
          ))}
        </ol>
      </div>
      <Rows key={shown.path.join()} place={place} trail={shown} />
    </>
  );
}

function Rows({ place, trail }: { place: Place; trail: Trail }) {
  const [at, setAt] = useState(0);
  const rows = trail.rows[at];
  const table = conversation.value?.data?.tables.find((one) => one.name === rows?.table);
  if (!rows || !table) return null;
  return (
    <div class="check-rows">
      <h3 class="eyebrow">
        {rows.query ? "The query that shows its rows" : `The ${count(rows.count, "row")} behind it`}
      </h3>
      {trail.rows.length > 1 && (
        <fieldset class="segments" aria-label="Tables">
          {trail.rows.map((some, index) => (
            <button
              type="button"
              key={some.table}
              aria-pressed={index === at}
              onClick={() => setAt(index)}
            >
              {some.table}
            </button>
          ))}
        </fieldset>
      )}
      {rows.query ? (
        <Listing kind="code wraps">{rows.query}</Listing>
      ) : (
        <TableGrid
          key={table.name}
          table={table}
          behind={{ place, path: trail.path }}
          total={rows.count}
          used={rows.used}
        />
      )}
    </div>
  );
}
