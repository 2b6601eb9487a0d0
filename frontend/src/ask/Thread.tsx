import { useLayoutEffect, useRef } from "preact/hooks";
import type { Conversation } from "../api/types";
import { DataProblem } from "../data/DataProblem";
import { Composer } from "./Composer";
import { Pending } from "./Pending";
import { TurnView } from "./TurnView";
import { Welcome } from "./Welcome";

const NEAR_THE_END = 80;

export function Thread({ open }: { open: Conversation }) {
  const { turns, job } = open;
  const scroller = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const isAsking = job.kind === "ask" || job.kind === "run";
  const isPending = isAsking && !job.hasTurn && (job.isRunning || job.problem);
  const isRerun = useRef(job.kind === "replay");
  if (job.isRunning) isRerun.current = job.kind === "replay";

  useLayoutEffect(() => {
    if (job.isRunning && isAsking) isFollowing.current = true;
  }, [job.isRunning, isAsking]);
  // The view follows the steps as they come, and then rests at the start of the answer.
  useLayoutEffect(() => {
    const element = scroller.current;
    const last = element?.querySelector<HTMLElement>(".turn:last-of-type");
    if (!element || !last || !isFollowing.current || isRerun.current) return;
    element.scrollTop = job.isRunning ? element.scrollHeight : last.offsetTop;
  }, [turns.at(-1), isPending, job.isRunning, open.query?.question, open.opening.problem?.text]);

  function noteScrolling() {
    const element = scroller.current;
    if (!element) return;
    const rest = element.scrollHeight - element.scrollTop - element.clientHeight;
    isFollowing.current = rest < NEAR_THE_END;
  }

  return (
    <>
      <div class="thread" ref={scroller} onScroll={noteScrolling}>
        <div class="column">
          {!turns.length && !isPending && <Welcome open={open} />}
          {turns.map((turn, at) => (
            <TurnView
              key={turn.number}
              turn={turn}
              earlier={open.earlier.find((one) => one.turn === turn.number)}
              isOutdated={turn.number <= open.outdated}
              problem={isAsking && job.hasTurn && at === turns.length - 1 ? job.problem : null}
            />
          ))}
          {isPending && <Pending open={open} />}
          {(open.opening.problem?.login || (!isPending && !job.problem)) && (
            <DataProblem open={open} />
          )}
        </div>
      </div>
      <Composer id={open.id} isBusy={job.isRunning} isFirst={!turns.length} />
    </>
  );
}
