import { CircleAlert, CircleHelp, Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Problem, Way } from "../api/types";
import { isChoosingModel } from "../state/store";

const ICONS = { info: Info, warning: TriangleAlert, question: CircleHelp, failure: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  title?: string;
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Notice({ tone, title, children, actions }: Props) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`}>
      <Icon />
      <div>
        {title && <strong>{title}</strong>}
        {children && <div class="notice-text">{children}</div>}
        {actions && <div class="actions">{actions}</div>}
      </div>
    </div>
  );
}

const TITLES: Record<Problem["kind"], string | undefined> = {
  input: undefined,
  model: "The model did not answer",
  sandbox: "The sandbox that runs the code is not working",
  connection: "The connection is lost",
  other: "Something went wrong",
};

interface FailedProps {
  problem: Problem;
  onRetry?: () => void;
  onWay?: (way: Way) => void;
  children?: ComponentChildren;
}

/** A failure in plain words, with the ways out. `children` are further buttons. */
export function Failed({ problem, onRetry, onWay, children }: FailedProps) {
  if (onWay && problem.ways?.length) {
    const ways = problem.ways.map((way) => (
      <button type="button" class="button" key={way.label} onClick={() => onWay(way)}>
        {way.label}
      </button>
    ));
    return (
      <div role="alert">
        <Notice tone="question" title="How should it be read?" actions={ways}>
          {problem.text}
        </Notice>
      </div>
    );
  }
  const actions = onRetry && (
    <>
      <button type="button" class="button" onClick={onRetry}>
        Try again
      </button>
      {problem.kind === "model" && (
        <button type="button" class="button" onClick={() => (isChoosingModel.value = true)}>
          Change the model
        </button>
      )}
      {children}
    </>
  );
  return (
    <div role="alert">
      <Notice tone="failure" title={TITLES[problem.kind]} actions={actions}>
        {problem.text}
      </Notice>
    </div>
  );
}
