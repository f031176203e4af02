import { Mic } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { hasCode } from "../../host";
import { Dialog, Spinner, toast, toastError } from "../../ui";
import { VoiceSetup } from "../../welcome";
import { addWords, type Draft } from "./draft";
import { focusMessageBox } from "./focus";
import { MAX_SECONDS, record } from "./recording";

const LABELS = { idle: "", starting: "Starting…", listening: "Listening", transcribing: "Transcribing…" };

/** Held with the pointer, Space or Enter. Escape throws the recording away. */
export function PushToTalk({ draft }: { draft: Draft }) {
  const [missingModel, setMissingModel] = useState<string>();
  const [state, setState] = useState<keyof typeof LABELS>("idle");
  const [seconds, setSeconds] = useState(0);
  const held = useRef<{ release: AbortController; cancel: AbortController } | undefined>(undefined);
  const release = () => held.current?.release.abort();
  const cancel = () => held.current?.cancel.abort();
  useEffect(() => cancel, []);

  const press = async () => {
    if (held.current) return;
    held.current = { release: new AbortController(), cancel: new AbortController() };
    const [released, cancelled] = [held.current.release.signal, held.current.cancel.signal];
    const onListening = (recorded: number) => {
      setState("listening");
      setSeconds(Math.floor(recorded));
      if (recorded >= MAX_SECONDS) release();
    };
    const letGo = new Promise((resolve) => {
      released.onabort = cancelled.onabort = resolve;
    });
    released.addEventListener("abort", () => setState("transcribing"));
    setState("starting");
    try {
      const words = await record({ released, cancelled, onListening });
      addWords(draft, words.polishedText);
      focusMessageBox();
      if (words.warning) toast(words.warning, "warning");
    } catch (error) {
      if (hasCode(error, "MODEL_NOT_DOWNLOADED")) {
        await letGo; // A key that was still down would press one of the dialog's buttons.
        setMissingModel(String(error.details.model));
      } else if (!cancelled.aborted) toastError(error);
    }
    held.current = undefined;
    setState("idle");
  };

  const close = () => setMissingModel(undefined);
  return (
    <>
      <button
        type="button"
        class={`button ghost talk ${state === "idle" ? "icon" : state}`}
        aria-label="Hold to talk"
        title="Hold to talk"
        onPointerDown={(event) => {
          if (event.button) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          press();
        }}
        onPointerUp={release}
        onPointerCancel={cancel}
        onKeyDown={({ key, repeat }) => {
          if (key === "Escape") cancel();
          else if (!repeat && (key === " " || key === "Enter")) press();
        }}
        onKeyUp={({ key }) => (key === " " || key === "Enter") && release()}
        onBlur={release}
      >
        {LABELS[state]}
        {state === "listening" && ` ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`}
        {state === "transcribing" ? <Spinner /> : <Mic />}
      </button>
      {missingModel && (
        <Dialog label="Set up push-to-talk" onClose={close}>
          <VoiceSetup model={missingModel} onDone={close} />
        </Dialog>
      )}
    </>
  );
}
