const LONG = 160;

export function Question({ text }: { text: string }) {
  return <h2 class={text.length > LONG ? "question is-long" : "question"}>{text}</h2>;
}
