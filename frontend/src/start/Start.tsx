import { Coffee, MessageSquareText, MousePointerClick, RefreshCw } from "lucide-preact";
import { send } from "../api/client";
import { ListButton } from "../shell/Sidebar";
import { goWhenMade } from "../state/route";
import { app, isChoosingModel } from "../state/store";
import { Notice } from "../ui/Notice";
import { Bring } from "./Bring";

const PROMISES = [
  [MessageSquareText, "Ask", "in plain words. Code works out the answer, in a sandbox."],
  [MousePointerClick, "Check", "any figure. One click opens the rows behind it."],
  [RefreshCw, "Repeat", "it next month on a new file, with no model."],
] as const;

async function begin(source: object): Promise<void> {
  await goWhenMade(send("/conversations", source));
}

export function Start() {
  const model = app.value?.model;
  const choose = (
    <button type="button" class="button" onClick={() => (isChoosingModel.value = true)}>
      Choose a model
    </button>
  );
  return (
    <div class="start">
      <ListButton />
      <div class="start-body">
        <h1>Answers you can check</h1>
        <p class="subtitle">Bring a spreadsheet or a database, and ask what you want to know.</p>
        <Bring
          take={begin}
          more={(bring) => (
            <button type="button" class="button quiet" onClick={() => bring({ sample: true })}>
              <Coffee /> Try the sample
            </button>
          )}
        />
        {model && !model.current && !model.job.isRunning && (
          <Notice tone="info" title="No model is set up yet" actions={choose}>
            You can look at your data now. To ask about it, choose a model on this machine or at a
            service.
          </Notice>
        )}
        <ul class="promises">
          {PROMISES.map(([Icon, verb, rest]) => (
            <li key={verb}>
              <Icon />
              <p>
                <strong>{verb}</strong> {rest}
              </p>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
