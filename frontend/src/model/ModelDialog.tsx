import { Cloud, Laptop, Settings } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { send } from "../api/client";
import type { AppState, ModelChoice } from "../api/types";
import { attempt, isChoosingModel } from "../state/store";
import { Dialog } from "../ui/Dialog";
import { submitted, useAction } from "../ui/hooks";
import { Failed } from "../ui/Notice";
import { Waiting } from "../ui/Waiting";
import { ServiceFields } from "./ServiceFields";

const OPTIONS = [
  [
    "embedded",
    Laptop,
    "On this machine",
    "Nothing leaves it. It suits short questions, and is downloaded once: about 3 GB.",
  ],
  [
    "endpoint",
    Cloud,
    "At a service",
    "OpenAI, Ollama, or any other that speaks OpenAI’s API. A large model is right far more often.",
  ],
  ["named", Settings, "From your settings", "One of the models that your settings file names."],
] as const;

const close = () => (isChoosingModel.value = false);

export function ModelDialog({ model }: { model: AppState["model"] }) {
  const { job, named } = model;
  const isLocal = model.canEmbed && !model.current?.host;
  const [kind, setKind] = useState(model.earlier?.kind ?? (isLocal ? "embedded" : "endpoint"));
  const { problem, run } = useAction();
  const chosenAfter = useRef<object | null>(null);
  useEffect(() => {
    const hasNews = chosenAfter.current && chosenAfter.current !== job;
    if (hasNews && !job.isRunning && !job.problem && job.kind === kind && model.current) close();
  }, [job]);

  const choose = submitted(({ key, name, address }) => {
    const choice: ModelChoice = { kind, name: name?.trim(), address: address?.trim() };
    chosenAfter.current = job;
    run(() => send("/model", { choice, key }));
  });
  function cancel() {
    chosenAfter.current = null;
    attempt(send("/model/stop"));
  }
  const failure = problem ?? job.problem;
  return (
    <Dialog title="Which model should answer?" onClose={close}>
      <form class="form" onSubmit={choose}>
        <fieldset class="form" disabled={job.isRunning} aria-label="Where the model runs">
          {OPTIONS.filter(([name]) => name !== "named" || named.length).map(
            ([name, Icon, label, hint]) => {
              const isMissing = name === "embedded" && !model.canEmbed;
              return (
                <label class="option" key={name}>
                  <input
                    type="radio"
                    name="kind"
                    checked={kind === name}
                    disabled={isMissing}
                    onChange={() => setKind(name)}
                  />
                  <span>
                    <strong>{label}</strong>
                    <small>
                      {isMissing ? "Not installed. It needs codeact’s extra “local”." : hint}
                    </small>
                  </span>
                  <Icon />
                </label>
              );
            },
          )}
          {kind === "endpoint" && <ServiceFields earlier={model.earlier} />}
          {kind === "named" && (
            <label>
              Model
              <select name="name">
                {named.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
          )}
        </fieldset>
        {failure && <Failed problem={failure} />}
        {job.isRunning && <Waiting text="Trying the model" progress={job.progress} />}
        <div class="actions end">
          {job.isRunning ? (
            <button type="button" class="button" key="cancel" onClick={cancel}>
              Cancel
            </button>
          ) : (
            <button type="submit" class="button primary" key="use">
              Use this model
            </button>
          )}
        </div>
      </form>
    </Dialog>
  );
}
