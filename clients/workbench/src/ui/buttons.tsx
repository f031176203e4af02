import { Check, Copy, type LucideIcon } from "lucide-preact";
import type { ComponentProps } from "preact";
import { useState } from "preact/hooks";

type ButtonProps = Omit<ComponentProps<"button">, "class" | "icon"> & {
  variant?: "plain" | "primary" | "ghost" | "danger";
  icon?: LucideIcon;
  class?: string;
};

export function Button({ variant = "plain", icon: Icon, class: extra = "", children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${variant} ${extra}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** `label` is its accessible name and its tooltip. A toggle sets `aria-pressed`. */
export function IconButton({ label, class: extra = "", ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" class={`icon ${extra}`} aria-label={label} title={label} {...rest} />;
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={label}
      title={copied ? "Copied" : label}
      onClick={copy}
      onPointerLeave={() => setCopied(false)}
      onBlur={() => setCopied(false)}
    />
  );
}
