import { ShieldAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, useQuery } from "../host";
import { Button, toastError, useSettled } from "../ui";

interface Trust {
  trusted: boolean;
  code: string[];
}

/** Marks that hide or reorder text could make one command read as another. */
function visible(line: string): string {
  return line.replace(/[\p{Cc}\p{Cf}]/gu, (mark) => `\\u${mark.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

export function TrustRequest() {
  const { data, refresh } = useQuery<Trust>("project_trust", {}, ["trust_changed", "worker_changed"]);
  const [postponed, setPostponed] = useState(false);
  const settled = useSettled(JSON.stringify([data, postponed]));
  if (!data || data.trusted || !data.code.length) return null;

  if (postponed) {
    return (
      <Button class="trust-reminder" icon={ShieldAlert} onClick={() => setPostponed(false)}>
        Not trusted
      </Button>
    );
  }
  const trust = async () => {
    const now = await call<Trust>("project_trust");
    if (now.code.every((line) => data.code.includes(line))) await call("project_trust", { trusted: true });
    refresh(); // If there is more code than was shown, the question is asked again.
  };
  return (
    <section class="welcome-card floating" aria-label="Trust">
      <h2>
        <ShieldAlert class="trust-mark" /> Do you trust this project?
      </h2>
      <p class="muted">It has code that would run on this machine, with your rights. Until you trust it, none runs.</p>
      <ul class="trust-code">
        {data.code.map((line) => (
          <li key={line}>{visible(line)}</li>
        ))}
      </ul>
      <footer>
        <Button variant="ghost" onClick={() => setPostponed(true)}>
          Not now
        </Button>
        <Button variant="primary" aria-disabled={!settled} onClick={() => settled && trust().catch(toastError)}>
          Trust this project
        </Button>
      </footer>
    </section>
  );
}
