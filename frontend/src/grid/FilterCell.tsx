import type { Column, Filter } from "../api/types";
import { isNumeric } from "./ColumnHead";

const WORDS = { contains: "contains", least: "from", most: "to" };

interface Props {
  column: Column;
  filter?: Filter;
  onChange: (filter: Filter) => void;
}

export function FilterCell({ column, filter, onChange }: Props) {
  const type = column.type === "date" ? "date" : isNumeric(column) ? "number" : "text";
  const tests = type === "text" ? (["contains"] as const) : (["least", "most"] as const);
  return (
    <td>
      <div>
        {tests.map((test) => (
          <input
            key={test}
            {...({ type } as object)}
            step="any"
            placeholder={WORDS[test]}
            aria-label={`${column.name} ${WORDS[test]}`}
            onInput={(event) =>
              onChange({ ...filter, column: column.name, [test]: event.currentTarget.value })
            }
          />
        ))}
      </div>
    </td>
  );
}
