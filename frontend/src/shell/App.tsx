import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { ModelDialog } from "../model/ModelDialog";
import { Start } from "../start/Start";
import { route } from "../state/route";
import { app, checked, connection, conversation, isChoosingModel } from "../state/store";
import { Toast } from "../ui/Toast";
import { ConversationPage } from "./ConversationPage";
import { Sidebar } from "./Sidebar";
import { StatusBar } from "./StatusBar";

const ROOM_FOR_LIST = 900;
const ROOM_FOR_LIST_AND_PANEL = 1600;

const width = signal(innerWidth);
addEventListener("resize", () => {
  width.value = innerWidth;
});

export function App() {
  const title = conversation.value?.title;
  useEffect(() => {
    document.title = title ? `${title} · codeact` : "codeact";
  }, [title]);
  const hasDrawer = width.value < (checked.value ? ROOM_FOR_LIST_AND_PANEL : ROOM_FOR_LIST);
  const lost = connection.value;
  return (
    <div class={hasDrawer ? "app has-drawer" : "app"}>
      {lost && (
        <div class="connection" role="alert">
          {lost.text} Nothing that you typed is lost, and this page keeps trying.
        </div>
      )}
      {app.value && (
        <>
          <button
            type="button"
            class="button skip"
            onClick={() => document.querySelector<HTMLElement>("main")?.focus()}
          >
            Skip to the content
          </button>
          <Sidebar />
          <main tabIndex={-1}>
            {route.value.id ? <ConversationPage key={route.value.id} /> : <Start />}
          </main>
          <StatusBar model={app.value.model} />
          {isChoosingModel.value && <ModelDialog model={app.value.model} />}
        </>
      )}
      <Toast />
    </div>
  );
}
