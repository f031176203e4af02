import { Check, ChevronDown, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, useQuery } from "../../host";
import { Button, Dialog, Note, Popover, Select, toastError } from "../../ui";
import { ModelSetup } from "../../welcome";
import { type ModelInfo, referenceOf } from "../../welcome/model";
import { type ChatState, readyModel } from "../state";

interface ModelMenuProps {
  sessionId: string;
  state: ChatState;
  onChange(): void;
}

/** The session's model and thinking level. */
export function ModelMenu({ sessionId, state, onChange }: ModelMenuProps) {
  const [anchor, setAnchor] = useState<Element>();
  const [adding, setAdding] = useState(false);
  const configure = (choice: object) => {
    setAnchor(undefined);
    call("chat_configure", { sessionId, ...choice }).then(onChange, toastError);
  };
  const add = () => {
    setAnchor(undefined);
    setAdding(true);
  };
  const added = () => {
    setAdding(false);
    onChange();
  };
  const setLevel = (thinkingLevel: string) => configure({ thinkingLevel });
  const levels = state.model?.thinkingLevels ?? [];
  return (
    <>
      <Button
        variant="ghost"
        class="model-button"
        title="The model"
        aria-haspopup="dialog"
        onClick={(event) => (readyModel(state) ? setAnchor(event.currentTarget) : add())}
      >
        <span class="truncate">{readyModel(state)?.name ?? "Set up a model"}</span>
        <ChevronDown />
      </Button>
      {anchor && (
        <Popover anchor={anchor} label="Models" class="model-menu" onClose={() => setAnchor(undefined)}>
          <Choices current={state.model} onChoose={(model) => configure({ model })} />
          <Button variant="ghost" icon={Plus} onClick={add}>
            Add a model…
          </Button>
          {levels.length > 1 && (
            <label>
              Thinking
              <Select label="Thinking" value={state.thinkingLevel} options={levels} onChange={setLevel} />
            </label>
          )}
        </Popover>
      )}
      {adding && (
        <Dialog label="Add a model" onClose={() => setAdding(false)}>
          <ModelSetup onDone={added} />
        </Dialog>
      )}
    </>
  );
}

function Choices({ current, onChoose }: { current?: ModelInfo; onChoose(reference: string): void }) {
  const { data, error } = useQuery<{ models: ModelInfo[] }>("model_choices");
  if (error) return <Note tone="danger">{error.message}</Note>;
  const ready = data?.models.filter((model) => !model.download) ?? [];
  return (
    <div class="models">
      {ready.map((model) => {
        const reference = referenceOf(model);
        const chosen = current && referenceOf(current) === reference;
        return (
          <Button
            key={reference}
            variant="ghost"
            icon={Check}
            aria-current={chosen}
            onClick={() => onChoose(reference)}
          >
            <span class="name truncate spacer">{model.name}</span>
            {model.provider}
          </Button>
        );
      })}
    </div>
  );
}
