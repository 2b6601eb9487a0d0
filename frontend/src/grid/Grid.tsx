import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { useWindow } from "./useWindow";

interface Props {
  label: string;
  count: number;
  /** The width of each column in pixels, starting with that of the line numbers. */
  widths: number[];
  head: ComponentChildren;
  row: (index: number) => ComponentChildren;
  onShow?: (first: number, stop: number) => void;
  /** The grid goes back to the top when this changes. */
  arrangement?: string;
  class?: string;
}

/** A table of any length. Only the rows in view are in the page. */
export function Grid({
  label,
  count,
  widths,
  head,
  row,
  onShow,
  arrangement,
  class: more = "",
}: Props) {
  const { scroller, handlers, first, stop, height, range, moveTo } = useWindow(count);
  useLayoutEffect(() => moveTo(0), [arrangement]);
  useEffect(() => onShow?.(first, stop), [first, stop]);
  const width = `${widths.reduce((sum, one) => sum + one)}px`;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A region that scrolls needs the focus.
    <section class={`grid ${more}`} ref={scroller} aria-label={label} tabIndex={0} {...handlers}>
      <div class="grid-range" style={{ height: `${height + range}px`, width }}>
        <div class="grid-window" style={{ height: `${height}px` }}>
          <table aria-rowcount={count + 1} style={{ width }}>
            <colgroup>
              {widths.map((pixels, at) => (
                <col key={at} style={{ width: `${pixels}px` }} />
              ))}
            </colgroup>
            <thead>{head}</thead>
            <tbody>{Array.from({ length: stop - first }, (_, at) => row(first + at))}</tbody>
          </table>
        </div>
      </div>
    </section>
  );
}

/** Return the width that suits a column whose texts are this long. */
export function widthFor(chars: number, least = 72): number {
  return Math.round(Math.max(least, Math.min(340, chars * 8.2 + 28)));
}
