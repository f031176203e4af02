import "./chat.css";
import { CornerDownRight, MessageSquare, TriangleAlert } from "lucide-preact";
import { h } from "preact";
import { useState } from "preact/hooks";
import { currentSession, messageOf, sessionProblem } from "../host";
import { SessionBar } from "../sessions";
import { Boundary } from "../shell/boundary";
import { Badge, EmptyState } from "../ui";
import { ModelSetup } from "../welcome";
import { CommandOutput } from "./commands";
import { Composer } from "./composer";
import { withoutContext } from "./context";
import { useTranscript } from "./follow";
import { Arriving } from "./items";
import { ModelMenu } from "./model-menu";
import { Requests } from "./requests";
import { Scroller } from "./scroller";
import { type ChatState, hasModel, useChatState } from "./state";
import { Todos } from "./todos";
import { Unsent } from "./unsent";
import { Usage } from "./usage";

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
  const { data: state, refresh } = useChatState(sessionId);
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
          {state && <Queued queues={state.queues} />}
          {state?.unsent && <Unsent sessionId={sessionId} messages={state.unsent} />}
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
          model={state && hasModel(state) ? state.model?.id : undefined}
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
  if (!hasModel(state)) return <ModelSetup onDone={onModel} />;
  return (
    <EmptyState icon={MessageSquare} title="What shall we build?">
      Describe a scene, a behavior or a fix. Select objects to point at them. You can rewind any turn.
    </EmptyState>
  );
}

function Queued({ queues }: Pick<ChatState, "queues">) {
  const line = (label: string, text: string) =>
    h(
      "p",
      { class: "line queued" },
      <CornerDownRight />,
      <span class="truncate spacer">{withoutContext(text)}</span>,
      <Badge>{label}</Badge>,
    );
  return (
    <>
      {queues.steering.map((text) => line("Steering", text))}
      {queues.followUp.map((text) => line("Afterwards", text))}
    </>
  );
}
