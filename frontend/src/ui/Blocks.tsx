import type { Block, Words } from "../api/types";
import { Chart } from "../ask/Chart";
import { ResultTable } from "../ask/ResultTable";
import { Listing } from "./Code";
import { Line } from "./Line";
import { Notice } from "./Notice";

interface Props {
  blocks: Block[];
  /** The answer whose figures can be opened, if the blocks are one. */
  turn?: number;
}

export function Blocks({ blocks, turn }: Props) {
  const line = (words: Words[]) => <Line words={words} turn={turn} />;

  function shown(block: Block) {
    switch (block.kind) {
      case "heading":
        return block.level === 1 || turn ? <h3>{block.text}</h3> : <h4>{block.text}</h4>;
      case "paragraph":
        return <p class={block.tone}>{line(block.words)}</p>;
      case "items": {
        const items = block.items.map((words, at) => <li key={at}>{line(words)}</li>);
        return block.numbered ? <ol>{items}</ol> : <ul>{items}</ul>;
      }
      case "alert":
        return (
          <Notice tone="warning" title={block.text}>
            {block.points.map((point) => (
              <p key={point}>{point}</p>
            ))}
          </Notice>
        );
      case "listing":
        return <Listing kind="columns">{line(block.words)}</Listing>;
      case "table":
        return <ResultTable result={block} turn={turn} />;
      case "picture":
        return <Chart picture={block} />;
    }
  }

  return <div class="prose">{blocks.map(shown)}</div>;
}
