import { useEffect, useMemo, useState } from "preact/hooks";
import { problemOf, send } from "../api/client";
import type { Problem, Row } from "../api/types";
import { here } from "../state/actions";

const PAGE_ROWS = 100;
const KEPT_PAGES = 30;

interface Pages {
  rows: Map<number, Row[]>;
  count?: number;
  problem?: Problem;
  isFetching?: boolean;
}

/** Fetch the pages of rows that are in view, one at a time, so that fast scrolling skips some. */
export function useRows(request: object) {
  const key = JSON.stringify(request);
  const [tries, setTries] = useState(0);
  const pages = useMemo<Pages>(() => ({ rows: new Map() }), [key, tries]);
  const [[first, stop], setShown] = useState([0, 1]);
  const [, redraw] = useState({});

  useEffect(() => {
    const inView = [first, Math.max(first, stop - 1)].map((row) => Math.floor(row / PAGE_ROWS));
    const page = inView.find((one) => !pages.rows.has(one));
    if (page === undefined || pages.isFetching || pages.problem) return;
    pages.isFetching = true;
    send<{ count: number; rows: Row[] }>(here("/rows"), {
      ...request,
      start: page * PAGE_ROWS,
      count: PAGE_ROWS,
    })
      .then(({ count, rows }) => {
        for (const old of [...pages.rows.keys()].slice(0, -KEPT_PAGES)) pages.rows.delete(old);
        pages.rows.set(page, rows);
        pages.count = count;
      })
      .catch((error) => (pages.problem = problemOf(error)))
      .finally(() => {
        pages.isFetching = false;
        redraw({});
      });
  });

  return {
    count: pages.count,
    problem: pages.problem,
    rowAt: (index: number) => pages.rows.get(Math.floor(index / PAGE_ROWS))?.[index % PAGE_ROWS],
    onShow: (from: number, to: number) => setShown([from, to]),
    retry: () => setTries(tries + 1),
  };
}
