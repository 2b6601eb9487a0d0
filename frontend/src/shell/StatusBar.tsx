import { CircleDashed, Cloud, Laptop } from "lucide-preact";
import { send } from "../api/client";
import type { AppState } from "../api/types";
import { attempt, conversation, isChoosingModel } from "../state/store";

type Model = AppState["model"];

function whereDataGoes(model: Model, isPrivate: boolean): string {
  if (!model.current)
    return model.job.isRunning ? "" : "Nothing is sent anywhere until you choose one.";
  if (!model.current.host) return "Your data stays on this machine.";
  return isPrivate
    ? `Questions go to ${model.current.host}, with only names, types and counts of your data.`
    : `Questions, a summary of your data, and results go to ${model.current.host}.`;
}

/** Always in view: which model answers, and where the data goes. */
export function StatusBar({ model }: { model: Model }) {
  const { current, job } = model;
  const staysPrivate = Boolean(conversation.value?.isPrivate) && !model.isPrivate;
  const isPrivate = model.isPrivate || staysPrivate;
  const Icon = current?.host ? Cloud : current ? Laptop : CircleDashed;
  const missing = job.isRunning ? "Getting the model ready…" : "Choose a model";
  return (
    <footer class="status">
      <button type="button" class="button quiet" onClick={() => (isChoosingModel.value = true)}>
        <Icon />
        <span>
          {current && <span class="unseen">Model: </span>}
          {current?.name ?? missing}
        </span>
      </button>
      <p>
        {whereDataGoes(model, isPrivate)}
        {staysPrivate && " This conversation began in private, and stays so."}
      </p>
      <label class="switch" title="The model sees names, types and counts, but no cell’s value">
        <input
          type="checkbox"
          role="switch"
          checked={isPrivate}
          aria-checked={isPrivate}
          disabled={staysPrivate}
          onClick={(event) => {
            event.preventDefault(); // The switch moves only once the server has.
            attempt(send("/privacy", { private: !isPrivate }));
          }}
        />
        Private
      </label>
    </footer>
  );
}
