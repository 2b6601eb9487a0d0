import { FileText } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { send } from "../api/client";
import type { Conversation } from "../api/types";
import { here, needModel } from "../state/actions";
import { draftOf } from "../state/drafts";
import { go, link, route } from "../state/route";
import { attempt } from "../state/store";
import { submitted } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { ReportProgress } from "./ReportProgress";
import { ReportView } from "./ReportView";

export function ReportsView({ open }: { open: Conversation }) {
  const { topics, job } = open.reports;
  const draft = draftOf(`${open.id} report`);
  const known = useRef(topics.length);
  useEffect(() => {
    if (topics.length > known.current && !job.problem) {
      draft.value = "";
      go(link(open.id, "reports", topics.length));
    }
    known.current = topics.length;
  }, [topics.length]);

  const write = (text: string) => needModel() && attempt(send(here("/reports"), { text }));
  const number = Number(route.value.item);
  return (
    <div class="thread">
      {topics[number - 1] ? (
        <ReportView id={open.id} number={number} />
      ) : (
        <div class="column stack">
          {job.isRunning ? (
            <ReportProgress reports={open.reports} />
          ) : (
            <form class="form" onSubmit={submitted(() => write(draft.value))}>
              <h2 class="title">Write a report</h2>
              <p class="aside">
                codeact plans it, asks the data its own questions, and checks every figure. That
                takes a few minutes, and you can go on working meanwhile.
              </p>
              <label>
                What should it be about?
                <textarea
                  rows={3}
                  required
                  placeholder="How did the quarter go, and what should we look at next?"
                  value={draft.value}
                  onInput={(event) => (draft.value = event.currentTarget.value)}
                />
              </label>
              {job.problem && <Failed problem={job.problem} onRetry={() => write(job.text)} />}
              <div class="actions">
                <button type="submit" class="button primary">
                  Write the report
                </button>
              </div>
            </form>
          )}
          {topics.length > 0 && (
            <div>
              <h2 class="eyebrow">Written so far</h2>
              <ul class="starters">
                {topics.map((topic, at) => (
                  <li key={at}>
                    <a href={link(open.id, "reports", at + 1)}>
                      {topic} <FileText />
                    </a>
                  </li>
                ))}
              </ul>
            </div>
          )}
        </div>
      )}
    </div>
  );
}
