// What waits for the person: confirmations and questions, from any session or client.
// Each is a form whose method is "dialog", so that submitting it loads no page.

import { MessageCircleQuestion, ShieldAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { call, useQuery, whileConnected } from "../host";
import { titleOf, useSessions } from "../sessions/session-list";
import { needsAttention } from "../shell/tab";
import { Button, type Risk, RiskBadge, toastError, useSettled } from "../ui";
import { catchLostFocus } from "./composer/focus";
import { DiffLines } from "./history/code";
import { Disclosure } from "./history/disclosure";

interface Confirmation {
  confirmationId: string;
  name: string;
  displayName: string;
  risk: Risk;
  arguments: object;
  preview?: { summary: string; command?: string; diff?: string; onlyThis?: boolean };
  sessionId?: string;
}

interface CardProps<T> {
  request: T;
  /** Where it comes from, unless that is the session in view. */
  origin: ComponentChildren;
  /** False while it has only just appeared or moved. */
  settled: boolean;
}

interface Question {
  id: string;
  question: string;
  options: string[];
  allowOther: boolean;
  placeholder?: string;
}

interface QuestionRequest {
  questionId: string;
  sessionId?: string;
  questions: Question[];
}

const CHANGES = ["attention_requested", "attention_resolved"];
/** Long enough for a reload, or for the gateway to be replaced. */
const GRACE_SECONDS = 30;

whileConnected((signal) => call("person_attend", { graceSeconds: GRACE_SECONDS }, { signal }));

export function Requests({ sessionId }: { sessionId?: string }) {
  const confirmations =
    useQuery<{ confirmations: Confirmation[] }>("confirmation_list", {}, CHANGES).data?.confirmations ?? [];
  const requests = useQuery<{ requests: QuestionRequest[] }>("question_list", {}, CHANGES).data?.requests ?? [];
  const waiting = confirmations.length + requests.length > 0;
  useEffect(() => {
    needsAttention.value = waiting;
    return waiting ? catchLostFocus : undefined;
  }, [waiting]);
  const settled = useSettled(
    [...confirmations.map((each) => each.confirmationId), ...requests.map((each) => each.questionId)].join(),
  );
  const originOf = (request: { sessionId?: string }) =>
    request.sessionId && request.sessionId === sessionId ? undefined : <Origin sessionId={request.sessionId} />;
  return (
    <div class="requests" aria-live="assertive">
      {confirmations.map((each) => (
        <ConfirmationCard key={each.confirmationId} request={each} origin={originOf(each)} settled={settled} />
      ))}
      {requests.map((each) => (
        <QuestionCard key={each.questionId} request={each} origin={originOf(each)} settled={settled} />
      ))}
    </div>
  );
}

function Origin({ sessionId }: { sessionId?: string }) {
  const session = useSessions([]).data?.sessions.find((each) => each.sessionId === sessionId);
  if (!sessionId) return <p class="request-origin">From no session: a script, a game or an MCP client</p>;
  return (
    <p class="request-origin truncate">
      From another session: <bdi>{session ? titleOf(session) : sessionId}</bdi>
    </p>
  );
}

/** Marks that reorder text could make one command read as another. */
function unmasked(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

function ConfirmationCard({ request, origin, settled }: CardProps<Confirmation>) {
  const { confirmationId, name, displayName, risk, arguments: args, preview } = request;
  const [reason, setReason] = useState("");
  const answer = (choice: object) =>
    settled && call("confirmation_answer", { confirmationId, ...choice }).catch(toastError);
  const deny = () => answer({ allow: false, reason: reason.trim() || undefined });
  const all = <pre>{unmasked(JSON.stringify(args, null, 2))}</pre>;
  return (
    <form class="request" method="dialog" aria-label={`Allow ${name}?`} onSubmit={deny}>
      <header>
        <ShieldAlert />
        <h3 class="truncate">Allow {displayName}?</h3>
        <RiskBadge risk={risk} />
      </header>
      {origin}
      <div class="request-body">
        {preview && <p>{unmasked(preview.summary)}</p>}
        {preview?.command && <pre>{unmasked(preview.command)}</pre>}
        {preview?.diff && <DiffLines diff={unmasked(preview.diff)} />}
        {preview?.command || preview?.diff ? <Disclosure summary="All arguments">{all}</Disclosure> : all}
      </div>
      <footer>
        <input
          class="input spacer"
          aria-label="Why not"
          placeholder="Why not (optional)"
          maxLength={2000}
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        <Button type="submit" aria-disabled={!settled}>
          Deny
        </Button>
        {!preview?.onlyThis && (
          <Button
            aria-disabled={!settled}
            title={`Allow it, and never ask about ${name} again`}
            onClick={() => answer({ allow: true, always: true })}
          >
            Always
          </Button>
        )}
        <Button variant="primary" aria-disabled={!settled} onClick={() => answer({ allow: true })}>
          Allow
        </Button>
      </footer>
    </form>
  );
}

function QuestionCard({ request: { questionId, questions }, origin, settled }: CardProps<QuestionRequest>) {
  const [answers, setAnswers] = useState<Record<string, string>>({});
  const send = (given: object) => settled && call("question_answer", { questionId, answers: given }).catch(toastError);
  return (
    <form class="request" method="dialog" aria-label="Questions" onSubmit={() => send(answers)}>
      <header>
        <MessageCircleQuestion />
        <h3>The agent asks</h3>
      </header>
      {origin}
      <div class="request-body">
        {questions.map((question) => (
          <QuestionFields
            key={question.id}
            question={question}
            onAnswer={(answer) => setAnswers((before) => ({ ...before, [question.id]: answer }))}
          />
        ))}
      </div>
      <footer>
        <Button aria-disabled={!settled} onClick={() => send({})}>
          Skip
        </Button>
        <Button
          type="submit"
          variant="primary"
          aria-disabled={!settled}
          disabled={!Object.values(answers).some((each) => each.trim())}
        >
          Answer
        </Button>
      </footer>
    </form>
  );
}

function QuestionFields({ question, onAnswer }: { question: Question; onAnswer(answer: string): void }) {
  const group = useId();
  const [{ chosen, typed }, setAnswer] = useState({ chosen: "", typed: "" });
  const answer = (now: { chosen: string; typed: string }) => {
    setAnswer(now);
    onAnswer(now.chosen || now.typed);
  };
  return (
    <fieldset>
      <legend>{question.question}</legend>
      {question.options.map((option) => (
        <label key={option}>
          <input
            type="radio"
            name={group}
            checked={option === chosen}
            onChange={() => answer({ chosen: option, typed: "" })}
          />
          {option}
        </label>
      ))}
      {question.allowOther && (
        <input
          class="input"
          aria-label="Your own answer"
          placeholder={question.placeholder ?? (question.options.length ? "Something else" : "Your answer")}
          value={typed}
          onInput={(event) => answer({ chosen: "", typed: event.currentTarget.value })}
        />
      )}
    </fieldset>
  );
}
