import type { Conversation } from "../api/types";
import { Thread } from "../ask/Thread";
import { CheckPanel } from "../check/CheckPanel";
import { TablesView } from "../data/TablesView";
import { DefinitionsView } from "../definitions/DefinitionsView";
import { EvidencePanel } from "../reports/Evidence";
import { ReportsView } from "../reports/ReportsView";
import { route, START } from "../state/route";
import { checked, conversation, isGone } from "../state/store";
import { Waiting } from "../ui/Waiting";
import { Header } from "./Header";

export function ConversationPage() {
  const open = conversation.value;
  const shown = checked.value;
  if (isGone.value) {
    return (
      <div class="empty">
        <h1>This conversation has been deleted</h1>
        <a class="button primary" href={START}>
          Start a new one
        </a>
      </div>
    );
  }
  if (!open) {
    return (
      <div class="empty">
        <Waiting text="Opening" />
      </div>
    );
  }
  return (
    <div class="split">
      <div class="page">
        <Header open={open} />
        <View open={open} />
      </div>
      {shown && (shown.place ? <CheckPanel {...shown} /> : <EvidencePanel {...shown} />)}
    </div>
  );
}

function View({ open }: { open: Conversation }) {
  switch (route.value.view) {
    case "data":
    case "reading":
      return <TablesView open={open} />;
    case "definitions":
      return <DefinitionsView open={open} />;
    case "reports":
      return <ReportsView open={open} />;
    default:
      return <Thread open={open} />;
  }
}
