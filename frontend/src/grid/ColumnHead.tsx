import {
  ArrowDown,
  ArrowUp,
  Calendar,
  Hash,
  type LucideIcon,
  ToggleLeft,
  Type,
} from "lucide-preact";
import type { Column } from "../api/types";

export interface Sort {
  sort: string;
  descending: boolean;
}

export const TYPES: Record<string, [string, LucideIcon]> = {
  text: ["Text", Type],
  number: ["Number", Hash],
  integer: ["Whole number", Hash],
  date: ["Date", Calendar],
  boolean: ["Yes or no", ToggleLeft],
};

export function isNumeric(column: Column): boolean {
  return column.type === "number" || column.type === "integer";
}

interface Props {
  column: Column;
  isUsed: boolean;
  hasSummary: boolean;
  sort: Sort | null;
  onSort: (sort: Sort | null) => void;
}

/** A column's name, type and range. A click sorts up, then down, then as in the file. */
export function ColumnHead({ column, isUsed, hasSummary, sort, onSort }: Props) {
  const own = sort?.sort === column.name ? sort : null;
  const [type, Icon] = TYPES[column.type] ?? [column.type, Type];
  const next = own?.descending ? null : { sort: column.name, descending: Boolean(own) };
  const about = [type, column.unit, column.summary].filter(Boolean).join(" · ");
  return (
    <th
      scope="col"
      class={`${isNumeric(column) ? "numeric" : ""} ${isUsed ? "used" : ""}`}
      aria-sort={own ? (own.descending ? "descending" : "ascending") : undefined}
    >
      <button type="button" title={`${column.name}\n${about}`} onClick={() => onSort(next)}>
        <span class="column-name">
          <Icon />
          <span>{column.name}</span>
          {own && (own.descending ? <ArrowDown class="sorted" /> : <ArrowUp class="sorted" />)}
        </span>
        <span class="unseen">
          {type}
          {isUsed && ", used for this figure"}
        </span>
        {hasSummary && <small>{column.summary}</small>}
      </button>
    </th>
  );
}
