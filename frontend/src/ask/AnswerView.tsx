import { FileDown, Info } from "lucide-preact";
import type { Answer } from "../api/types";
import { Blocks } from "../ui/Blocks";
import { Listing } from "../ui/Code";
import { AnswerFoot } from "./AnswerFoot";
import { Chart } from "./Chart";
import { Comparison } from "./Comparison";
import { ResultTable } from "./ResultTable";
import type { TurnProps } from "./TurnView";
import { Verdict } from "./Verdict";
import { Warnings } from "./Warnings";

export function AnswerView(props: TurnProps & { answer: Answer }) {
  const { turn, answer, earlier, isOutdated } = props;
  const hasFailed = answer.status === "error" || answer.status === "stopped";
  const isDoubtful = isOutdated || answer.status === "ungrounded" || answer.status === "limit";
  const last = turn.steps.at(-1);
  const printed =
    turn.isCode && last?.kind === "cell" && !answer.blocks.length && !answer.table && last.output;
  return (
    <div class={isDoubtful ? "answer is-doubtful" : "answer"}>
      <Verdict {...props} />
      {!hasFailed && answer.blocks.length > 0 && (
        <Blocks blocks={answer.blocks} turn={turn.number} />
      )}
      {printed && <Listing kind="columns">{printed}</Listing>}
      {answer.charts.map((chart) => (
        <Chart
          key={chart.address}
          picture={chart}
          place={{ turn: turn.number, chart: chart.cell }}
        />
      ))}
      {answer.table && <ResultTable result={answer.table} turn={turn.number} />}
      {answer.files.length > 0 && (
        <div class="actions">
          {answer.files.map(({ name, address }) =>
            address ? (
              <a class="button" key={name} href={address} download={name}>
                <FileDown /> {name}
              </a>
            ) : (
              <span class="aside" key={name}>
                Wrote {name}
              </span>
            ),
          )}
        </div>
      )}
      {earlier && !hasFailed && <Comparison earlier={earlier} />}
      {!hasFailed && !isOutdated && <Warnings warnings={answer.warnings} fault={answer.fault} />}
      {!hasFailed &&
        !isOutdated &&
        answer.notes.map((note) => (
          <p class="remark" key={note}>
            <Info /> {note}
          </p>
        ))}
      <AnswerFoot {...props} />
    </div>
  );
}
