import { X } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { announcement, toast } from "../state/store";
import { IconButton } from "./IconButton";

export function Toast() {
  const shown = toast.value;
  const close = () => (toast.value = null);
  useEffect(() => {
    if (!shown || shown.isFailure) return;
    const timer = setTimeout(close, 4000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      <span class="unseen">{announcement}</span>
      {shown && (
        <div class={shown.isFailure ? "toast failure" : "toast"}>
          <span>{shown.text}</span>
          <IconButton icon={X} label="Dismiss" onClick={close} />
        </div>
      )}
    </div>
  );
}
