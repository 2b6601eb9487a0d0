import { Check, Circle, Square } from "lucide-preact";
import { send } from "../api/client";
import type { Reports } from "../api/types";
import { here } from "../state/actions";
import { attempt } from "../state/store";
import { Waiting } from "../ui/Waiting";

const STAGES = ["Plan the sections", "Ask the data", "Write", "Check and review"];

export function ReportProgress({ reports }: { reports: Reports }) {
  const { job, stage = 0, findings = [] } = reports;
  return (
    <div class="form">
      <h2 class="title">{job.text}</h2>
      <ol class="stages">
        {STAGES.map((name, at) => (
          <li key={name} class={at < stage ? "is-done" : ""} aria-current={at === stage && "step"}>
            {at < stage ? <Check /> : at === stage ? <span class="spinner" /> : <Circle />}
            <div>
              {name}
              {at === 2 && reports.revisions && ` (${reports.revisions})`}
              {at === 1 && findings.map((finding) => <small key={finding}>{finding}</small>)}
            </div>
          </li>
        ))}
      </ol>
      {job.progress && <Waiting text="Getting ready" progress={job.progress} />}
      <div class="actions">
        <button type="button" class="button" onClick={() => attempt(send(here("/reports/stop")))}>
          <Square class="filled" /> Stop
        </button>
        <span class="aside">{reports.activity}</span>
      </div>
    </div>
  );
}
