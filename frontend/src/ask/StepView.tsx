import type { Step } from "../api/types";
import { Code, Listing } from "../ui/Code";

export function StepView({ step }: { step: Step }) {
  const role = step.role && <span class="role">{step.role}: </span>;
  if (step.kind !== "cell") {
    return (
      <li class={`step ${step.kind}`}>
        <p>
          {role}
          {step.words}
        </p>
      </li>
    );
  }
  const remark = step.error ? "failed" : step.state === "abandoned" ? "not used" : "";
  return (
    <li class={step.error ? "step failed" : "step"}>
      <p>
        <span class="step-name">
          Step {step.number}
          {remark && `, ${remark}`}
        </span>
        {role}
        {step.words}
      </p>
      <Code code={step.code} />
      {step.output && <Listing kind="output">{step.output}</Listing>}
      {step.error && <Listing kind="output error">{step.error}</Listing>}
    </li>
  );
}
