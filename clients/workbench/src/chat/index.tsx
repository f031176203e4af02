import "./chat.css";
import { MessageSquare, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { currentSession, messageOf, sessionProblem, useQuery } from "../host";
import { SessionBar } from "../sessions";
import { Boundary } from "../shell/boundary";
import { EmptyState } from "../ui";
import { ModelSetup } from "../welcome";
import { CommandOutput } from "./composer/commands";
import { Composer } from "./composer/composer";
import { ModelMenu } from "./composer/model-menu";
import { Queued } from "./composer/queued";
import { useTranscript } from "./follow";
import { Arriving } from "./history/items";
import { Scroller } from "./history/scroller";
import { Requests } from "./requests";
import { type ChatState, readyModel } from "./state";
import { Todos } from "./todos";
import { Usage } from "./usage";

const STATE_CHANGES = ["turn_end", "queue_changed", "thinking_level_changed", "worker_changed", "model_changed"];

export function Chat() {
  const sessionId = currentSession.value;
  return (
    <div class="chat">
      <header class="toolbar">
        <Boundary>
          <SessionBar />
        </Boundary>
      </header>
      {sessionId ? (
        <Session key={sessionId} sessionId={sessionId} />
      ) : (
        <>
          <Unopened error={sessionProblem.value} />
          <Requests />
        </>
      )}
    </div>
  );
}

function Session({ sessionId }: { sessionId: string }) {
  const { transcript, error } = useTranscript(sessionId);
  const { data: state, refresh } = useQuery<ChatState>("chat_get_state", { sessionId }, STATE_CHANGES);
  const [sent, setSent] = useState(0);
  const onSent = () => {
    setSent((count) => count + 1);
    refresh();
  };
  return (
    <>
      {transcript ? (
        <Scroller transcript={transcript} sent={sent}>
          {state && !transcript.runs.value.length && <Opening state={state} onModel={refresh} />}
          <Arriving transcript={transcript} />
          {state && <Queued sessionId={sessionId} state={state} />}
          <CommandOutput sessionId={sessionId} />
        </Scroller>
      ) : (
        <Unopened error={error} />
      )}
      <div class="chat-foot">
        <Todos sessionId={sessionId} />
        <Requests sessionId={sessionId} />
        <Composer
          sessionId={sessionId}
          busy={!!(transcript?.busy.value || transcript?.compacting.value)}
          model={state && readyModel(state)?.id}
          onSent={onSent}
        >
          {state && <ModelMenu sessionId={sessionId} state={state} onChange={refresh} />}
        </Composer>
        <div class="chat-status">
          <Usage sessionId={sessionId} />
        </div>
      </div>
    </>
  );
}

function Unopened({ error }: { error: unknown }) {
  if (!error) return <div class="spacer" />;
  return (
    <EmptyState icon={TriangleAlert} title="This session cannot be opened">
      {messageOf(error)}
    </EmptyState>
  );
}

function Opening({ state, onModel }: { state: ChatState; onModel(): void }) {
  if (!readyModel(state)) return <ModelSetup onDone={onModel} />;
  return (
    <EmptyState icon={MessageSquare} title="What shall we build?">
      Describe a scene, a behavior or a fix. Select objects to point at them. You can rewind any turn.
    </EmptyState>
  );
}
