import { currentSession, type Query, useQuery } from "../../host";
import { CopyButton, persisted, Segments } from "../../ui";
import { Awaited, Notes } from "../parts";
import { InstructionsEditor, type InstructionsFile } from "./instructions-editor";

interface SystemPrompt {
  text: string;
  problems: string[];
}

const VIEWS = { whole: "System prompt", "pie.toml": "Project prompt", "AGENTS.md": "AGENTS.md" };
const CHARACTERS_A_TOKEN = 4;

const view = persisted<"whole" | InstructionsFile>("prompt-view", "whole");

function WholePrompt({ data, error }: Query<SystemPrompt>) {
  if (!data) return <Awaited error={error} />;
  return (
    <>
      <Notes tone="warning" texts={data.problems} />
      <textarea class="prompt-text" aria-label="The next turn's system prompt" readOnly value={data.text} />
    </>
  );
}

export function PromptPanel() {
  const shown = view.value;
  const asked = shown === "whole" ? { sessionId: currentSession.value } : null;
  const whole = useQuery<SystemPrompt>("chat_get_system_prompt", asked, ["turn_end", "manifest_changed", "undone"]);
  return (
    <>
      <div class="toolbar">
        <Segments label="Text" value={shown} options={VIEWS} onChange={(chosen) => (view.value = chosen)} />
        {whole.data && (
          <>
            <span class="panel-count">
              About {Math.ceil(whole.data.text.length / CHARACTERS_A_TOKEN).toLocaleString()} tokens
            </span>
            <CopyButton text={whole.data.text} label="Copy the system prompt" />
          </>
        )}
      </div>
      {shown === "whole" ? <WholePrompt {...whole} /> : <InstructionsEditor key={shown} file={shown} />}
    </>
  );
}
