import { type Signal, useSignal } from "@preact/signals";
import type { TargetedInputEvent, TargetedSubmitEvent } from "preact";
import { useId, useRef } from "preact/hooks";
import { type CallOptions, call } from "../host";
import { Button, Note, Spinner } from "../ui";
import type { ModelList, Preset } from "./model";
import { useTask } from "./task";

interface Props {
  preset: Preset;
  list: ModelList;
  onReady(model: string): Promise<void>;
}

/** A profile keeps its address, so that its key never goes to another server. A new address gets a new name. */
function profileFor(preset: Preset, address: string, { models }: ModelList): string {
  const bare = (url = "") => url.replace(/\/+$/, "");
  for (let number = 1; ; number++) {
    const name = number === 1 ? preset.name : `${preset.name}-${number}`;
    if (models.every((each) => each.provider !== name || bare(each.baseUrl) === bare(address))) return name;
  }
}

/** The key lives in this form alone, until the host has it. Nothing is saved before the model has answered. */
export function ProviderForm({ preset, list, onReady }: Props) {
  const [address, key, id] = [useSignal(preset.baseUrl ?? ""), useSignal(""), useSignal("")];
  const [found, doubted] = [useSignal<string[] | undefined>(undefined), useSignal(false)];
  const task = useTask();
  const modelField = useRef<HTMLInputElement>(null);
  const foundId = useId();

  const [baseUrl, apiKey, model] = [address.value.trim(), key.value.trim() || undefined, id.value.trim()];
  const profile = profileFor(preset, baseUrl, list);
  const known = list.models.some((each) => each.provider === profile);
  const connect = { preset: preset.name, profile, baseUrl, apiKey };

  const discover = async ({ signal }: CallOptions) => {
    const { ids } = await call<{ ids: string[] }>("model_discover", connect, { signal });
    found.value = ids;
    if (ids.length === 1) id.value = ids[0] ?? "";
    modelField.current?.focus();
  };
  const save = async () => {
    await call("model_add", { ...connect, id: model });
    key.value = "";
    await onReady(`${profile}/${model}`);
  };
  const testAndSave = async ({ signal }: CallOptions) => {
    doubted.value = true;
    const config = { provider: known ? profile : preset.name, model, baseUrl, apiKey };
    const { callsTools } = await call<{ callsTools: boolean }>("model_test", { config }, { signal });
    if (!callsTools) throw new Error(`${model} answered, but did not call the test's tool. It may not manage edits.`);
    doubted.value = false;
    await save();
  };
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (task.doing) return;
    if (model) task.run("Testing…", testAndSave);
    else task.run("Finding models…", discover);
  };
  const bound = (field: Signal<string>) => ({
    class: "input",
    autocomplete: "off",
    spellcheck: false,
    value: field.value,
    onInput(event: TargetedInputEvent<HTMLInputElement>) {
      field.value = event.currentTarget.value;
      doubted.value = false;
      if (field !== id) found.value = undefined;
      task.cancel();
    },
  });

  const keyNeeded = preset.needsKey && !known;
  const count = found.value?.length;
  return (
    <form onSubmit={submit}>
      {!preset.needsKey && (
        <label>
          Address
          <input {...bound(address)} type="url" required placeholder="http://127.0.0.1:1234/v1" />
        </label>
      )}
      <label>
        API key
        <input
          {...bound(key)}
          type="password"
          required={keyNeeded}
          placeholder={
            keyNeeded ? "Paste your key" : known ? "Leave it empty to keep the saved one" : "If it needs one"
          }
        />
      </label>
      <label>
        Model
        <input
          {...bound(id)}
          ref={modelField}
          list={foundId}
          placeholder={
            count === undefined
              ? "Type its id, or find the models"
              : count
                ? `Choose one of ${count}, or type to search`
                : "The server lists none. Type an id"
          }
        />
        <datalist id={foundId}>
          {found.value?.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      </label>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      <footer>
        <p class="faint" title={list.path}>
          The key goes to models.json, and is never shown.
        </p>
        {task.failure && doubted.value && <Button onClick={() => task.run("Saving…", save)}>Save anyway</Button>}
        <Button variant="primary" type="submit" aria-disabled={Boolean(task.doing)}>
          {task.doing && <Spinner />}
          {task.doing ?? (model ? "Test and save" : "Find models")}
        </Button>
      </footer>
    </form>
  );
}
