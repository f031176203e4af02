import { TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { messageOf } from "../host";
import { Button, EmptyState } from "../ui";

/** A view that throws leaves the rest of the page working. */
export function Boundary({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((thrown) => reportError(thrown));
  if (!error) return <>{children}</>;
  return (
    <EmptyState icon={TriangleAlert} title="This view has failed">
      <p>{messageOf(error)}</p>
      <Button variant="ghost" onClick={retry}>
        Try again
      </Button>
    </EmptyState>
  );
}
