import { ArrowRight, Table2, TriangleAlert } from "lucide-preact";
import type { Conversation, Table } from "../api/types";
import { Doubt } from "../data/Doubt";
import { ask } from "../state/actions";
import { draftOf } from "../state/drafts";
import { link } from "../state/route";
import { count } from "../ui/format";
import { Waiting } from "../ui/Waiting";

const MOST_TABLES = 6;
const MOST_DOUBTS = 3;

const hasDoubt = (table: Table) => table.notes.some((note) => note.isDoubt);

/** A conversation before its first question: what was read, what can be settled, what to ask. */
export function Welcome({ open }: { open: Conversation }) {
  if (!open.data) {
    return open.opening.problem ? null : (
      <Waiting text="Reading the data" progress={open.job.progress} />
    );
  }
  const tables = open.data.tables.filter((table) => !table.isTotals);
  const doubts = tables.flatMap((table) =>
    table.notes
      .filter((note) => note.choices.length > 0 && note.isDoubt && !note.isRepeat)
      .map((note) => ({ table, note })),
  );
  async function begin(question: string) {
    const draft = draftOf(open.id);
    if (!(await ask(question)) && !draft.value) draft.value = question;
  }
  return (
    <div class="welcome">
      <h2>What would you like to know?</h2>
      <ul class="table-cards" aria-label="Tables">
        {tables.slice(0, MOST_TABLES).map((table) => (
          <li key={table.name}>
            <a href={link(open.id, hasDoubt(table) ? "reading" : "data", table.name)}>
              {hasDoubt(table) ? (
                <TriangleAlert class="has-doubt" role="img" aria-label="In doubt" />
              ) : (
                <Table2 />
              )}
              <span>
                <strong>{table.name}</strong>
                <small>
                  {count(table.rows, "row")} · {count(table.width, "column")}
                  {table.files.length > 1 && ` · ${count(table.files.length, "file")}`}
                </small>
              </span>
            </a>
          </li>
        ))}
      </ul>
      {tables.length > MOST_TABLES && (
        <a href={link(open.id, "data")}>See all {tables.length} tables</a>
      )}
      {doubts.slice(0, MOST_DOUBTS).map(({ table, note }) => (
        <Doubt key={`${table.name} ${note.text}`} table={table} note={note} isAway />
      ))}
      {doubts.length > MOST_DOUBTS && (
        <a href={link(open.id, "data")}>
          {count(doubts.length - MOST_DOUBTS, "more doubt")} under Data
        </a>
      )}
      <div>
        <h3 class="eyebrow">To begin with</h3>
        <ul class="starters">
          {open.data.starters.map((question) => (
            <li key={question}>
              <button type="button" onClick={() => begin(question)}>
                {question} <ArrowRight />
              </button>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
