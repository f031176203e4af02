import { useEffect } from "preact/hooks";
import { call, useQuery, welcome } from "../../host";
import { Button, persisted, toastError } from "../../ui";
import { Awaited, Notes } from "../parts";

const HINTS = {
  "pie.toml":
    "A few rules that go with every request, such as: Keep to the game's pastel palette.\nThey are saved as system_prompt in pie.toml.",
  "AGENTS.md": "What the agent should know about this project: its layout, its conventions, and how to check a change.",
};

export type InstructionsFile = keyof typeof HINTS;

interface Draft {
  text: string;
  /** The file's text when the editing began. */
  replacing: string;
}

const drafts = persisted<Record<string, Draft | undefined>>("instruction-drafts", {});

function keyOf(file: InstructionsFile): string {
  return `${welcome.value?.instanceId}/${file}`;
}

function setDraft(file: InstructionsFile, draft: Draft | undefined): void {
  drafts.value = { ...drafts.value, [keyOf(file)]: draft };
}

/** What is typed outlasts a reload, until it is saved or discarded. */
export function InstructionsEditor({ file }: { file: InstructionsFile }) {
  const saved = useQuery<{ text: string }>("instructions_get", { file }, ["turn_end", "undone"]);
  const draft = drafts.value[keyOf(file)];
  const onDisk = saved.data?.text;

  // A draft goes only once the file is seen to have it, so that the old text never shows in between.
  useEffect(() => {
    if (draft && draft.text === onDisk) setDraft(file, undefined);
  }, [draft, onDisk]);
  if (onDisk === undefined) return <Awaited error={saved.error} worker="files" />;

  const save = async () => {
    if (!draft) return;
    try {
      const { text } = await call<{ text: string }>("instructions_set", { file, text: draft.text, replacing: onDisk });
      const latest = drafts.value[keyOf(file)];
      setDraft(file, latest && { text: latest.text, replacing: text });
    } catch (error) {
      toastError(error);
    }
    saved.refresh();
  };
  const overtaken = draft && draft.replacing !== onDisk && draft.text !== onDisk && draft.text !== draft.replacing;
  const warning = `${file} has changed since you began. Overwrite it, or discard your edit to see it.`;
  return (
    <>
      {overtaken && <Notes tone="warning" texts={[warning]} />}
      <textarea
        class="prompt-text"
        aria-label={`Instructions in ${file}`}
        placeholder={HINTS[file]}
        spellcheck={false}
        value={draft?.text ?? onDisk}
        onInput={(event) => setDraft(file, { text: event.currentTarget.value, replacing: draft?.replacing ?? onDisk })}
        onKeyDown={(event) => {
          if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
          event.preventDefault();
          if (!overtaken) save();
        }}
      />
      <div class="toolbar prompt-actions">
        <output class="faint spacer">{draft ? "Not saved" : "Saved. It applies from the next turn."}</output>
        <Button variant="ghost" disabled={!draft} onClick={() => setDraft(file, undefined)}>
          Discard
        </Button>
        <Button variant="primary" disabled={!draft} onClick={save}>
          {overtaken ? "Overwrite" : "Save"}
        </Button>
      </div>
    </>
  );
}
