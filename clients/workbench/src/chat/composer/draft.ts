import type { Signal } from "@preact/signals";
import { persisted } from "../../ui";
import type { ImageBlock } from "../messages";

export interface Draft {
  text: Signal<string>;
  images: Signal<readonly ImageBlock[]>;
}

const NO_IMAGES: readonly ImageBlock[] = [];
const drafts = new Map<string, Draft>();

/** Each session has its own, which outlasts a reload. */
export function draftOf(sessionId: string): Draft {
  const draft = drafts.get(sessionId) ?? {
    text: persisted(`draft.${sessionId}`, ""),
    images: persisted(`draft-images.${sessionId}`, NO_IMAGES),
  };
  drafts.set(sessionId, draft);
  return draft;
}

export function addWords(draft: Draft, words: string): void {
  const before = draft.text.peek();
  draft.text.value = /\S$/.test(before) ? `${before} ${words}` : before + words;
}

/** Take out what was sent, and leave what has been added since. */
export function remove(draft: Draft, text: string, images: readonly ImageBlock[]): void {
  if (draft.text.value.startsWith(text)) draft.text.value = draft.text.value.slice(text.length);
  const left = draft.images.value.filter((image) => !images.includes(image));
  draft.images.value = left.length ? left : NO_IMAGES;
}
