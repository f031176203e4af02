import { useEffect } from "preact/hooks";
import { useQuery } from "../host";
import { Select } from "../ui";
import { world } from "./provider";
import { inspected } from "./selection";
import { mirror } from "./watch";

/** One of the clips of the model at or under the inspected object. */
export function ClipField(props: { label: string; none: string; value?: string; onCommit(clip?: string): unknown }) {
  const { label, none, value, onCommit } = props;
  const target = inspected.value?.id;
  const args = target ? { target, world: world.value } : null;
  const { data, refresh } = useQuery<{ clips?: Record<string, number> }>("scene_object_inspect", args);
  const size = target && mirror.subtree([target]).size;
  useEffect(refresh, [size]);
  const options = [...new Set([none, ...Object.keys(data?.clips ?? {}), value ?? none])];
  const choose = (clip: string) => onCommit(clip === none ? undefined : clip);
  return <Select label={label} value={value ?? none} options={options} onChange={choose} />;
}
