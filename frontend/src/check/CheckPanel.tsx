import { send } from "../api/client";
import type { Place, Trace } from "../api/types";
import { here } from "../state/actions";
import { conversation } from "../state/store";
import { Code } from "../ui/Code";
import { useLoaded } from "../ui/hooks";
import { Failed, Notice } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { Panel } from "./Panel";
import { Trails } from "./Trails";

interface Props {
  place: Place;
  title: string;
  label?: string;
}

/** The side panel: a figure's steps in plain words, then its rows, then the code. */
export function CheckPanel({ place, title, label }: Props) {
  const key = JSON.stringify(place);
  const { value, problem, retry } = useLoaded(key, () => send<Trace>(here("/trace"), place));
  const open = conversation.value;
  const waitingFor = open?.job.isRunning
    ? "Waiting for the question under way"
    : "Finding the rows";
  return (
    <Panel title={title} label={label} isWordy={title.length > 24}>
      {problem && <Failed problem={problem} onRetry={retry} />}
      {!value && !problem && (
        <Waiting text={waitingFor} progress={open?.job.progress ?? open?.opening.progress} />
      )}
      {value?.trails.length === 0 && (
        <Untraced source={value.source} isOutdated={value.isOutdated} />
      )}
      {value?.trails[0] && <Trails key={key} place={place} trails={value.trails} />}
      {(value?.source === "cell" || value?.source === "arithmetic") && value.cells.length > 0 && (
        <div>
          <h3 class="eyebrow">The code</h3>
          {value.cells.map((cell) => (
            <Code key={cell.number} code={cell.code} />
          ))}
        </div>
      )}
    </Panel>
  );
}

function Untraced({ source, isOutdated }: { source: string; isOutdated: boolean }) {
  if (source === "none") {
    return (
      <Notice tone="failure" title="Nothing in your data supports this">
        The model wrote it, and no step of the code found it.
      </Notice>
    );
  }
  if (source === "profile") {
    return (
      <Notice tone="info">
        This is one of the tables’ sizes or dates, which you can see under Data.
      </Notice>
    );
  }
  return (
    <Notice tone="info" title="Rows not traced">
      {isOutdated
        ? "The data has changed since. Ask again to see the rows."
        : "It was computed from your data, but by steps that codeact cannot follow back to single rows."}
    </Notice>
  );
}
