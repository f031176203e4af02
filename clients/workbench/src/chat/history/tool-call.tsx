import { Check, CircleDashed, Image, X } from "lucide-preact";
import type { Progress } from "../../host";
import { ProgressBar, Spinner } from "../../ui";
import { imagesOf, type ToolCallBlock, type ToolResult, textOf } from "../messages";
import { Pictures } from "../pictures";
import { CodeBlock } from "./code";
import { Disclosure } from "./disclosure";

interface ToolCallProps {
  call: ToolCallBlock;
  result?: ToolResult;
  /** Present while it runs. */
  progress?: Progress;
}

export function ToolCall({ call, result, progress }: ToolCallProps) {
  const inner = call.name === "tool_call" && call.arguments.tool;
  const summary = (
    <>
      <Status result={result} progress={progress} />
      <code class="tool-name">{typeof inner === "string" ? inner : call.name}</code>
      <span class="truncate">{progress?.message ?? gist(call, result)}</span>
      {result && imagesOf(result).length > 0 && <Image />}
    </>
  );
  return (
    <div class="tool-call">
      <Disclosure summary={summary}>
        <Details call={call} result={result} />
      </Disclosure>
      {progress?.fraction !== undefined && <ProgressBar fraction={progress.fraction} label={call.name} />}
    </div>
  );
}

function Status({ result, progress }: Omit<ToolCallProps, "call">) {
  if (result?.isError) return <X class="failed" role="img" aria-label="Failed" />;
  if (result) return <Check class="succeeded" role="img" aria-label="Done" />;
  return progress ? <Spinner /> : <CircleDashed role="img" aria-label="Not run" />;
}

function gist(call: ToolCallBlock, result?: ToolResult): string {
  // A command says more than its exit code does.
  const summary = result?.isError ? textOf(result) : (call.arguments.command ?? result?.details?.summary);
  const words = Object.values(call.arguments).filter((value) => typeof value === "string");
  return (typeof summary === "string" ? summary : words.join(" ")).slice(0, 200);
}

function Details({ call, result }: ToolCallProps) {
  const text = result && textOf(result);
  return (
    <>
      <CodeBlock caption="Arguments" text={JSON.stringify(call.arguments, null, 2)} />
      {text && <CodeBlock caption={result.isError ? "Error" : "Result"} text={indented(text)} />}
      {result && <Pictures images={imagesOf(result)} label={`Picture from ${call.name}`} />}
    </>
  );
}

function indented(text: string): string {
  try {
    return /^[[{]/.test(text) ? JSON.stringify(JSON.parse(text), null, 2) : text;
  } catch {
    return text;
  }
}
