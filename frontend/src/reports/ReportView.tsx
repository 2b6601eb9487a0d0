import { ArrowLeft, Download } from "lucide-preact";
import { download, get } from "../api/client";
import type { Report } from "../api/types";
import { here } from "../state/actions";
import { link } from "../state/route";
import { attempt } from "../state/store";
import { Blocks } from "../ui/Blocks";
import { useLoaded } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { Findings } from "./Evidence";

const FORMATS = { "docx?clean": "Word, to send", html: "Web page, with the code" };

export function ReportView({ id, number }: { id: string; number: number }) {
  const path = here(`/reports/${number}`);
  const { value: report, problem, retry } = useLoaded(path, () => get<Report>(path));
  return (
    <article class="column stack report">
      <div class="actions">
        <a class="button quiet push" href={link(id, "reports")}>
          <ArrowLeft /> All reports
        </a>
        {Object.entries(FORMATS).map(([format, label]) => (
          <button
            type="button"
            class="button"
            key={format}
            onClick={() => attempt(download(`/api${path}/export.${format}`))}
          >
            <Download /> {label}
          </button>
        ))}
      </div>
      {problem && <Failed problem={problem} onRetry={retry} />}
      {!report && !problem && <Waiting text="Opening the report" />}
      {report && (
        <>
          <div>
            <h2 class="title">{report.title}</h2>
            <p class="aside">{report.byline}</p>
          </div>
          <Findings.Provider value={report.evidence}>
            <Blocks blocks={report.blocks} />
          </Findings.Provider>
        </>
      )}
    </article>
  );
}
