import { h } from "preact";
import { CopyButton } from "../../ui";

/** `caption` is its language, or else says what it is. */
export function CodeBlock({ text, caption }: { text: string; caption?: string }) {
  return (
    <figure class="code">
      <figcaption>
        <span class="truncate">{caption}</span>
        <CopyButton text={text} label="Copy the code" />
      </figcaption>
      {caption === "diff" ? <DiffLines diff={text} /> : <pre>{text}</pre>}
    </figure>
  );
}

function kindOf(line: string): string | undefined {
  if (/^(@@|--- |\+\+\+ )/.test(line)) return "heading";
  return { "+": "added", "-": "removed" }[line.charAt(0)];
}

export function DiffLines({ diff }: { diff: string }) {
  const lines = diff.trimEnd().split("\n");
  return <pre class="diff">{lines.map((line) => h("span", { class: kindOf(line) }, `${line}\n`))}</pre>;
}
