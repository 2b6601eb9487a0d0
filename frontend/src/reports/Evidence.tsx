import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Finding } from "../api/types";
import { StepView } from "../ask/StepView";
import { Panel } from "../check/Panel";
import { checked } from "../state/store";
import { Blocks } from "../ui/Blocks";

/** The findings of the report in view, by the marks that cite them. */
export const Findings = createContext<Record<string, Finding>>({});

/** A report's mark, such as [cell 3]. It opens the finding that a sentence rests on. */
export function Mark({ mark, text }: { mark: string; text: string }) {
  const finding = useContext(Findings)[mark];
  if (!finding) return text;
  const number = mark.replace("cell-", "");
  return (
    <button
      type="button"
      class="mark"
      aria-label={`Evidence ${number}`}
      title={finding.title}
      onClick={() => (checked.value = { finding })}
    >
      {number}
    </button>
  );
}

export function EvidencePanel({ finding }: { finding: Finding }) {
  return (
    <Panel title={finding.title} label="What this rests on" isWordy>
      {finding.blocks.length > 0 && <Blocks blocks={finding.blocks} />}
      <div>
        <h3 class="eyebrow">The code</h3>
        <ol class="steps">
          {finding.cells.map((cell) => (
            <StepView key={cell.number} step={cell} />
          ))}
        </ol>
      </div>
    </Panel>
  );
}
