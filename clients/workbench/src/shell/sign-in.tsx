import type { TargetedEvent } from "preact";
import { token } from "../host/token";
import { Button, Note } from "../ui";

function submit(event: TargetedEvent<HTMLFormElement>): void {
  event.preventDefault();
  const typed = String(new FormData(event.currentTarget).get("token"));
  token.value = typed.replace(/^.*#token=/, "").trim();
}

export function SignIn({ refused }: { refused: boolean }) {
  return (
    <main class="sign-in">
      <img src="/workbench/icon.svg" alt="" width={36} height={36} />
      <h1>Sign in to Pie Host</h1>
      {refused && (
        <Note tone="danger">That is not this host's own token. It may be another project's, or a role's.</Note>
      )}
      <p class="muted">
        Run <code>piehost</code> in your project's folder, and it opens this page signed in. Or paste the{" "}
        <code>token</code> from the host's file in <code>~/.pie/instances</code>.
      </p>
      <form onSubmit={submit}>
        <input class="input" name="token" type="password" aria-label="Token" placeholder="Token" required />
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
