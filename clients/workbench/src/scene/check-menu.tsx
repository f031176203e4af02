import { Stethoscope } from "lucide-preact";
import { isAbsent, messageOf, useQuery } from "../host";
import { Badge, Spinner, type Tone, titled } from "../ui";
import { Menu } from "./menu";
import { lacking, world } from "./provider";
import { frameRequests, select } from "./selection";
import { sceneProblem } from "./watch";

interface Finding {
  kind: string;
  severity: "error" | "warning" | "note";
  message: string;
  fix: string;
  objects: { id: string }[];
}

const TONES: Record<Finding["severity"], Tone> = { error: "danger", warning: "warning", note: "neutral" };

function Findings({ onShow }: { onShow(kind: string): void }) {
  const { data, error } = useQuery<{ findings: Finding[]; truncated?: string }>("scene_check", { world: world.value });
  if (!data) return <p class="finding">{error ? messageOf(error) : <Spinner />}</p>;
  const show = ({ kind, objects }: Finding) => {
    select(objects[0]?.id);
    frameRequests.value++;
    onShow(kind);
  };
  return (
    <>
      {!data.findings.length && <p class="finding">Nothing looks wrong.</p>}
      {data.findings.map((finding, at) => (
        <button key={at} type="button" role="menuitem" class="choice finding" onClick={() => show(finding)}>
          <Badge tone={TONES[finding.severity]}>{titled(finding.severity)}</Badge>
          <span>
            {finding.message} <small>{finding.fix}</small>
          </span>
        </button>
      ))}
      {data.truncated && <p class="finding">There are more. Mend these, and check again.</p>}
    </>
  );
}

/** Opening it runs `scene_check`. A click on a finding selects and frames its object. */
export function CheckMenu({ onShow }: { onShow(kind: string): void }) {
  const why = isAbsent(sceneProblem.value) ? "There is no scene." : lacking("scene_check");
  const label = "Check the level";
  return (
    <Menu label={label} button={{ icon: Stethoscope, class: "icon", disabled: !!why, title: why ?? label }}>
      <Findings onShow={onShow} />
    </Menu>
  );
}
