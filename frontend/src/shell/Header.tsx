import {
  Download,
  Ellipsis,
  FilePlus2,
  Pencil,
  RefreshCw,
  SquareTerminal,
  Trash2,
} from "lucide-preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../api/types";
import { here, save } from "../state/actions";
import { link, route, type View } from "../state/route";
import { Menu } from "../ui/Menu";
import { DIALOGS } from "./dialogs";
import { ListButton } from "./Sidebar";

const TABS: [View, string][] = [
  ["ask", "Ask"],
  ["data", "Data"],
  ["definitions", "Definitions"],
  ["reports", "Reports"],
];

const EXPORTS = [
  ["export.docx?clean", "Word document", "The answers alone, ready to send"],
  ["export.xlsx?clean", "Workbook", "The answers alone, a sheet for each table"],
  ["export.xlsx", "Workbook to check", "Each figure with its rows and a live formula"],
  ["export.html", "Web page", "The answers, with their rows and code"],
  ["export.ipynb", "Notebook", "The code, to run in Jupyter"],
] as const;

export function Header({ open }: { open: Conversation }) {
  const [dialog, setDialog] = useState<keyof typeof DIALOGS | null>(null);
  const Shown = dialog && DIALOGS[dialog];
  const view = route.value.view === "reading" ? "data" : route.value.view;
  const hasAnswers = open.turns.some((turn) => turn.answer && turn.code);
  const downloads = EXPORTS.map(([path, label, hint]) => ({
    label,
    hint,
    action: () => save(`/api${here(`/${path}`)}`),
  }));
  const more = [
    { label: "Add data", icon: FilePlus2, action: () => setDialog("add") },
    { label: "Rename", icon: Pencil, action: () => setDialog("rename") },
    { label: "Go on in a terminal", icon: SquareTerminal, action: () => setDialog("terminal") },
    { label: "Delete", icon: Trash2, isDanger: true, action: () => setDialog("delete") },
  ];
  return (
    <header class="header">
      <div class="header-row">
        <ListButton />
        <h1 title={open.title}>{open.title}</h1>
        {hasAnswers && (
          <button
            type="button"
            class="button collapses"
            title="Run on new data"
            onClick={() => setDialog("replay")}
          >
            <RefreshCw />
            <span>Run on new data</span>
          </button>
        )}
        {hasAnswers && <Menu icon={Download} label="Download" items={downloads} />}
        <Menu icon={Ellipsis} label="More" isIconOnly items={more} />
      </div>
      <nav class="tabs" aria-label="Views">
        {TABS.map(([name, label]) => (
          <a key={name} href={link(open.id, name)} aria-current={name === view && "page"}>
            {label}
            {name === "reports" && open.reports.job.isRunning && <span class="spinner" />}
          </a>
        ))}
      </nav>
      {Shown && <Shown open={open} onClose={() => setDialog(null)} />}
    </header>
  );
}
