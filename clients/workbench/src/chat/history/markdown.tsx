// Markdown as Preact nodes. No HTML is ever made from text, so none can be smuggled in.

import "./markdown.css";
import { decodeHTMLStrict } from "entities/decode";
import { Image } from "lucide-preact";
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { type ComponentChildren, Fragment, h, type VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { CodeBlock } from "./code";

const parser = new Marked(cjkFriendly(), { breaks: true });

/** More text can still change the last block, and join it to the one before, across the space between them. */
const UNSETTLED_TOKENS = 3;

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{lex(text).map(block)}</div>, [text]);
}

/** For a text that only grows. The blocks that have settled are neither parsed nor drawn again. */
export function GrowingMarkdown({ text }: { text: string }) {
  const settled = useRef({ length: 0, blocks: [] as VNode[] }).current;
  const source = text.replace(/\r\n?/g, "\n");
  const tokens = lex(source.slice(settled.length));
  for (const token of tokens.slice(0, -UNSETTLED_TOKENS)) {
    if (!source.startsWith(token.raw, settled.length)) break;
    settled.length += token.raw.length;
    settled.blocks.push(block(token, settled.blocks.length));
    tokens.shift();
  }
  const rest = tokens.map((token, index) => block(token, settled.blocks.length + index));
  return <div class="markdown">{[...settled.blocks, ...rest]}</div>;
}

function lex(text: string): Token[] {
  try {
    return parser.lexer(text);
  } catch {
    return [{ type: "html", block: true, raw: text, text }]; // Nested too deeply for the stack.
  }
}

function block(token: Token, key: number): VNode {
  return <Fragment key={key}>{node(token, 0)}</Fragment>;
}

const MAX_DEPTH = 24;

function node(any: Token, depth: number): ComponentChildren {
  const token = any as MarkedToken;
  if (depth > MAX_DEPTH) return token.raw;
  const inside = ({ tokens }: { tokens: Token[] }) => tokens.map((each) => node(each, depth + 1));
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{inside(token)}</p>;
    case "heading":
      return h(`h${token.depth}`, null, inside(token));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inside(token));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list": {
      const items = token.items.map((item) => h("li", { class: item.task ? "task" : undefined }, inside(item)));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "table": {
      const cell = (each: Tokens.TableCell) =>
        h(each.header ? "th" : "td", { style: { textAlign: each.align } }, inside(each));
      const row = (cells: Tokens.TableCell[]) => <tr>{cells.map(cell)}</tr>;
      return (
        <table>
          <thead>{row(token.header)}</thead>
          <tbody>{token.rows.map(row)}</tbody>
        </table>
      );
    }
    case "code":
      return <CodeBlock text={token.text} caption={token.lang?.split(/\s/)[0]} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return link(token.href, inside(token));
    case "image":
      return link(token.href, [<Image key="icon" />, token.text || "Image"]);
    case "text":
      return token.tokens ? inside({ tokens: token.tokens }) : decodeHTMLStrict(token.raw);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function link(href: string, children: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  const address = decodeHTMLStrict(href);
  return (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
