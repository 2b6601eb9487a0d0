import type { ComponentChildren } from "preact";
import type { Coloured } from "../api/types";

/** Text in a fixed-width font. It can scroll, so a keyboard must be able to reach it. */
export function Listing({ kind, children }: { kind: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A region that scrolls needs the focus.
    <pre class={`listing ${kind}`} tabIndex={0}>
      {children}
    </pre>
  );
}

export function Code({ code }: { code: Coloured }) {
  return (
    <Listing kind="code">
      {code.map(([colour, text], at) =>
        colour ? (
          <span key={at} class={colour}>
            {text}
          </span>
        ) : (
          text
        ),
      )}
    </Listing>
  );
}
