import type { Words } from "../api/types";
import { Figure } from "../check/Figure";
import { Mark } from "../reports/Evidence";

/** Running text. If it belongs to the answer `turn`, its figures can be opened. */
export function Line({ words, turn }: { words: Words[]; turn?: number }) {
  return words.map(({ text, figure, source, mark, bold, unsupported }, at) => {
    if (mark) return <Mark key={at} mark={mark} text={text} />;
    const found = turn && figure !== undefined ? { place: { turn, figure } } : source;
    const shown = found ? (
      <Figure key={at} {...found} text={text} isUnsupported={unsupported} />
    ) : (
      text
    );
    return bold ? <strong key={at}>{shown}</strong> : shown;
  });
}
