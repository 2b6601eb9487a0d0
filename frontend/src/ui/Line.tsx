import type { Words } from "../api/types";
import { Figure } from "../check/Figure";
import { Mark } from "../reports/Evidence";

const PUNCTUATION = /^[.,;:)]*/;

/** Running text. If it belongs to the answer `turn`, its figures can be opened. */
export function Line({ words, turn }: { words: Words[]; turn?: number }) {
  return words.map(({ text, figure, source, mark, bold, unsupported }, at) => {
    if (mark) {
      // A line may break after any button, which would leave a full stop alone on the next.
      return (
        <span key={at} class="unbroken">
          <Mark mark={mark} text={text} />
          {words[at + 1]?.text.match(PUNCTUATION)}
        </span>
      );
    }
    if (words[at - 1]?.mark) text = text.replace(PUNCTUATION, "");
    const found = turn && figure !== undefined ? { place: { turn, figure } } : source;
    const shown = found ? (
      <Figure key={at} {...found} text={text} isUnsupported={unsupported} />
    ) : (
      text
    );
    return bold ? <strong key={at}>{shown}</strong> : shown;
  });
}
