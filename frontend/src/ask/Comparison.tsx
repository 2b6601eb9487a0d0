import { useState } from "preact/hooks";
import type { Earlier } from "../api/types";
import { count, number } from "../ui/format";

const FIRST_ROWS = 10;

/** An answer on new data, beside what it was the last time. */
export function Comparison({ earlier }: { earlier: Earlier }) {
  const [isWhole, setWhole] = useState(false);
  const { changes } = earlier;
  if (!changes.length) {
    return earlier.text ? (
      <div class="comparison">
        <h3 class="eyebrow">Last time</h3>
        <p class="before">{earlier.text}</p>
      </div>
    ) : null;
  }
  const hasLabels = changes.some((change) => change.label);
  return (
    <div class="comparison">
      <h3 class="eyebrow">Beside last time</h3>
      <table>
        <thead>
          <tr>
            {hasLabels && <th scope="col">Figure</th>}
            <th scope="col" class="numeric">
              Last time
            </th>
            <th scope="col" class="numeric">
              Now
            </th>
            <th scope="col" class="numeric">
              Change
            </th>
          </tr>
        </thead>
        <tbody>
          {(isWhole ? changes : changes.slice(0, FIRST_ROWS)).map((change) => (
            <tr key={change.label}>
              {hasLabels && <th scope="row">{change.label}</th>}
              <td class="numeric before">{change.before}</td>
              <td class="numeric now">{change.now}</td>
              <td class="numeric">{change.by}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {!isWhole && changes.length > FIRST_ROWS && (
        <button type="button" class="button quiet small" onClick={() => setWhole(true)}>
          Show {number(changes.length - FIRST_ROWS)} more
        </button>
      )}
      {isWhole && earlier.count > changes.length && (
        <p class="aside">
          These are the first {changes.length} of {count(earlier.count, "figure")}.
        </p>
      )}
    </div>
  );
}
