import { type Signal, signal } from "@preact/signals";

const PREFIX = "pie.1."; // The number is the format's version, so a newer workbench's values are left untouched.

/** A signal that outlasts a reload. If the browser refuses to store it, it lasts as long as the page. */
export function persisted<T>(name: string, initial: T): Signal<T> {
  let saved = recall(name, initial);
  const value = signal(saved);
  value.subscribe((now) => {
    if (now === saved) return;
    saved = now;
    try {
      if (now === initial) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, JSON.stringify(now));
    } catch {}
  });
  return value;
}

function recall<T>(name: string, initial: T): T {
  try {
    const found = JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");
    return found !== null && typeof found === typeof initial ? found : initial;
  } catch {
    return initial;
  }
}
