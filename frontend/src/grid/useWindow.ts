import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const ROW_HEIGHT = 30;
/** Browsers limit an element's height, so past this a pixel of the scroll bar spans many rows. */
const MAX_RANGE = 6_000_000;

/** Works out which of `count` rows are in view. Like a spreadsheet, it scrolls by whole rows. */
export function useWindow(count: number) {
  const scroller = useRef<HTMLElement>(null);
  const [size, setSize] = useState({ whole: 0, head: 0 });
  const [wanted, setFirst] = useState(0);
  const ownTop = useRef(0);
  const fitting = Math.max(1, Math.floor((size.whole - size.head) / ROW_HEIGHT));
  const lastFirst = Math.max(0, count - fitting);
  const range = Math.min(lastFirst * ROW_HEIGHT, MAX_RANGE);
  const first = Math.min(wanted, lastFirst);

  useLayoutEffect(() => {
    const element = scroller.current;
    const head = element?.querySelector("thead");
    if (!element || !head) return;
    const measure = () => setSize({ whole: element.clientHeight, head: head.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    observer.observe(head);
    measure();
    return () => observer.disconnect();
  }, []);

  function moveTo(row: number) {
    const element = scroller.current;
    const next = Math.max(0, Math.min(row, lastFirst));
    setFirst(next);
    if (!element) return;
    element.scrollTop = lastFirst && (next / lastFirst) * range;
    ownTop.current = element.scrollTop;
  }

  const handlers = {
    onScroll() {
      const top = scroller.current?.scrollTop ?? 0;
      if (top !== ownTop.current) setFirst(range && Math.round((top / range) * lastFirst));
      ownTop.current = top;
    },
    onWheel(event: WheelEvent) {
      if (range < MAX_RANGE || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
      event.preventDefault();
      moveTo(first + Math.sign(event.deltaY) * Math.ceil(Math.abs(event.deltaY) / ROW_HEIGHT));
    },
    onKeyDown(event: KeyboardEvent) {
      const moves = {
        ArrowDown: 1,
        ArrowUp: -1,
        PageDown: fitting,
        PageUp: -fitting,
        Home: -count,
        End: count,
      };
      if (event.target !== scroller.current || !(event.key in moves)) return;
      event.preventDefault();
      moveTo(first + moves[event.key as keyof typeof moves]);
    },
  };
  const stop = Math.min(count, first + fitting + 1);
  return { scroller, handlers, first, stop, height: size.whole, range, moveTo };
}
