import { useSignal } from "@preact/signals";
import { Clapperboard } from "lucide-preact";
import { call } from "../host";
import { IconButton, toast, toastError } from "../ui";
import { engineOf, game, PLAY } from "./provider";

const LABEL = "Save this play as a playtest";

interface Recorded {
  summary: string;
  verdict: "passed" | "failed";
  exact: boolean;
}

/** A game keeps its input from its start, so there is nothing to switch on first. */
export function RecordButton() {
  const saving = useSignal(false);
  const save = async () => {
    saving.value = true;
    try {
      const { summary, verdict, exact } = await call<Recorded>("scene_playtest_record");
      toast(summary, verdict === "passed" && exact ? "success" : "warning");
    } catch (error) {
      toastError(error);
    }
    saving.value = false;
  };
  const why = engineOf(PLAY) ? "Only the built-in world can be recorded." : undefined;
  return (
    <IconButton
      icon={Clapperboard}
      label={LABEL}
      title={why ?? LABEL}
      disabled={game.value === "stopped" || saving.value || !!why}
      aria-busy={saving.value}
      onClick={save}
    />
  );
}
