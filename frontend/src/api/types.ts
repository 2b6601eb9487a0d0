/** What the server sends. `codeact/apps/web/views/` writes these shapes. */

export interface Server {
  engine: string;
  host: string;
  port: number | null;
  database: string;
}

export interface Problem {
  kind: "input" | "model" | "sandbox" | "connection" | "other";
  text: string;
  /** The database that needs a login, if that is the way out. */
  login?: Server | null;
  ways?: Way[];
}

/** A way out of a refusal. The page shows its label, and sends the whole of it back. */
export interface Way {
  label: string;
}

export interface Job {
  isRunning: boolean;
  kind: string;
  text: string;
  progress: { task: string; done: number; total: number } | null;
  problem: Problem | null;
}

export interface ModelChoice {
  kind: "embedded" | "named" | "endpoint";
  name?: string;
  address?: string;
}

export interface AppState {
  version: number;
  first: string | null;
  /** The names of the databases in the settings file. */
  databases: string[];
  upload: { bytes: number; files: number };
  model: {
    current: { name: string; host: string | null } | null;
    isPrivate: boolean;
    canEmbed: boolean;
    named: string[];
    earlier: ModelChoice | null;
    job: Job;
  };
}

export interface Listed {
  id: string;
  title: string;
  sources: string;
  changed: number;
}

export interface Words {
  text: string;
  bold?: boolean;
  /** The index of the citation, if these words are a figure. */
  figure?: number;
  unsupported?: boolean;
  /** Where a report's figure lies among its findings' results, and what it is there. */
  source?: { place: Place; label: string };
  /** The name of the evidence, if these words are a report's mark. */
  mark?: string;
}

export interface Result {
  names: string[];
  numeric: boolean[];
  rows: string[][];
  /** The cells with their figures marked, for a table that a model wrote out in its words. */
  cells?: Words[][][];
  caption: Words[];
}

export interface Picture {
  address: string;
  description: string;
  caption: Words[];
  width: number;
  height: number;
}

export type Block =
  | { kind: "heading"; text: string; level: 1 | 2 }
  | { kind: "paragraph"; words: Words[]; tone: string }
  | { kind: "items"; items: Words[][]; numbered: boolean }
  | { kind: "alert"; text: string; points: string[] }
  | { kind: "listing"; words: Words[] }
  | ({ kind: "table" } & Result)
  | ({ kind: "picture" } & Picture);

/** Stretches of code, each with the name of its colour. */
export type Coloured = [string, string][];

export interface Cell {
  kind: "cell";
  role: string;
  number: number;
  words: string;
  code: Coloured;
  output: string;
  error: string | null;
  state: "proposed" | "running" | "done" | "abandoned";
}

export type Step = Cell | { kind: "note" | "doubt"; role: string; words: string };

export interface Answer {
  status: "answered" | "unanswerable" | "ungrounded" | "limit" | "error" | "stopped";
  blocks: Block[];
  table: Result | null;
  charts: (Picture & { cell: number })[];
  files: { name: string; address: string | false }[];
  warnings: string[];
  /** The changes in reading that moved the result. */
  notes: string[];
  /** Why an ungrounded answer cannot be trusted. */
  fault: string;
  isChecked: boolean;
  isVerified: boolean;
  canApprove: boolean;
  credit: string;
  seconds: number;
}

export interface Turn {
  number: number;
  question: string;
  isCode: boolean;
  steps: Step[];
  code: string;
  /** What the user replied to clarifying questions. */
  replies: string[];
  answer?: Answer;
  activity?: string;
  draft?: { words: string; code: Coloured } | null;
}

export interface Column {
  name: string;
  type: string;
  chars: number;
  summary: string;
  unit: string;
}

export interface Note {
  index: number;
  text: string;
  isDoubt: boolean;
  /** Whether the data is now read as the first choice says. */
  isGuessed: boolean;
  /** Whether an earlier doubt is the same one, about another column. */
  isRepeat: boolean;
  /** How many other columns a choice settles too. */
  alsoIn: number;
  choices: string[];
}

export interface Table {
  name: string;
  label: string;
  rows: number;
  width: number;
  columns: Column[];
  isTotals: boolean;
  isPartial: boolean;
  /** Whether these are the first rows of a query whose rows were not counted. */
  mayHaveMore?: boolean;
  lineWord: string | null;
  files: string[];
  /** The files or sheets that are stacked in it, if it is a stack. */
  members: string[];
  notes: Note[];
}

export interface Data {
  tables: Table[];
  starters: string[];
}

export interface Definitions {
  text: string;
  /** The file's path, or "uploaded". */
  place: string;
  isShared: boolean;
  fiscalYear: string | null;
  examples: { question: string; code: Coloured }[];
  others: { path: string; text: string }[];
  /** The numbers of the turns that are among the examples. */
  approved: number[];
}

export interface Query {
  question: string;
  choices: string[];
}

export interface Earlier {
  turn: number;
  text: string;
  count: number;
  changes: { label: string; before: string; now: string; by: string }[];
}

export interface Reports {
  topics: string[];
  job: Job;
  stage?: number;
  findings?: string[];
  activity?: string;
  revisions?: string;
}

export interface Conversation {
  id: string;
  title: string;
  count: number;
  turns: Turn[];
  job: Job & { hasTurn: boolean };
  opening: Job;
  isPrivate: boolean;
  outdated: number;
  settled: string[];
  query: Query | null;
  hasServer: boolean;
  reports: Reports;
  run: string;
  data: Data | null;
  dataVersion: number;
  definitions: Definitions | null;
  earlier: Earlier[];
}

export interface News {
  version: number;
  app?: AppState;
  /** Its turns are only those that changed, and its data is left out unless that did. */
  conversation?: Conversation;
  isGone?: boolean;
}

/** In a report, `turn` is the number of a finding. */
export type Place = { turn: number; report?: number } & (
  | { figure: number }
  | { cell: [number, number] }
  | { chart: number }
);

/** Names the rows behind one of a place's trails: `at` is one of that trail's tables. */
export interface Behind {
  place: Place;
  path: number[];
  at: number;
}

export interface Trail {
  path: number[];
  figure: string;
  labels: string[];
  steps: string[];
  parts: Trail[];
  rows: { table: string; used: string[]; count: number | null; query: string | null }[];
}

export interface Trace {
  /** Whether the data has changed since, so that no rows can be shown. */
  isOutdated: boolean;
  source: string;
  trails: Trail[];
  cells: Cell[];
}

export type Role = "header" | "data" | "total" | "other" | "note" | "blank";

export interface Row {
  line: number;
  member?: number;
  cells: (string | null)[];
  role?: Role;
}

export interface Filter {
  column: string;
  contains?: string;
  least?: string;
  most?: string;
}

export interface Sheet {
  rows: Row[];
  isWhole: boolean;
  isCorrected: boolean;
  lineWord: string;
}

export interface Finding {
  title: string;
  blocks: Block[];
  cells: Cell[];
}

export interface Report {
  title: string;
  byline: string;
  evidence: Record<string, Finding>;
  blocks: Block[];
}
