export const MESSAGE_BOX = "message-box";

export function focusMessageBox(): void {
  document.getElementById(MESSAGE_BOX)?.focus();
}

/** For when what had the focus has gone. */
export function catchLostFocus(): void {
  if (document.activeElement === document.body) focusMessageBox();
}

addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  focusMessageBox();
});
