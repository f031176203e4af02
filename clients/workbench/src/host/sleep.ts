export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** A hidden tab gets no frames, so a loop that waits here rests while nobody looks. */
export function sleepUntilFrame(milliseconds: number): Promise<unknown> {
  return sleep(milliseconds).then(() => new Promise(requestAnimationFrame));
}
