import type { Job } from "../api/types";
import { bytes } from "./format";

interface Props {
  text: string;
  progress?: Job["progress"];
}

/** Says what the page waits for, with a bar where the size of the work is known. */
export function Waiting({ text, progress }: Props) {
  const total = progress?.total ?? 0;
  const done = progress?.done ?? 0;
  const isBytes = total > 100_000;
  const amount = isBytes
    ? `${bytes(done)} of ${bytes(total)}`
    : `${Math.round((100 * done) / total)}%`;
  return (
    <div class="waiting">
      <p>
        <span class="spinner" />
        <span role="status">{progress?.task || text}…</span>
        {total > 0 && <span class="amount">{amount}</span>}
      </p>
      {total > 0 && <progress value={done} max={total} aria-label={progress?.task} />}
    </div>
  );
}
