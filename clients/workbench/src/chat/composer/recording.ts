// Streams the browser's microphone to the voice worker, as bare samples so that the host needs no decoder.

import { call, isAbsent, toBase64 } from "../../host";

export const MAX_SECONDS = 110;
const PIECE_SECONDS = 0.25;

export interface Transcription {
  polishedText: string;
  warning?: string;
}

interface Recorder {
  /** Aborted when the button is let go. */
  released: AbortSignal;
  /** Aborted to throw the recording away. */
  cancelled: AbortSignal;
  /** With the seconds recorded so far. */
  onListening(seconds: number): void;
}

export async function record({ released, cancelled, onListening }: Recorder): Promise<Transcription> {
  const audio = new AudioContext();
  const ended = AbortSignal.any([released, cancelled]);
  let recordingId: string | undefined;
  try {
    const request = { source: "stream", pcm: { sampleRate: audio.sampleRate }, maxSeconds: 120 };
    ({ recordingId } = await call<{ recordingId: string }>("voice_begin", request).catch(explainAbsence));
    const appends: Promise<unknown>[] = [];
    await listen(audio, ended, onListening, (samples) => {
      const append = call("voice_append", { recordingId, index: appends.length, audio: toBase64(samples) });
      append.catch(() => {}); // It is awaited below.
      appends.push(append);
    });
    await Promise.all(appends);
    return await call<Transcription>("voice_end", { recordingId, mode: "clean" }, { signal: cancelled });
  } catch (error) {
    if (recordingId) await call("voice_cancel", { recordingId }).catch(() => {});
    throw error;
  } finally {
    audio.close();
  }
}

function explainAbsence(error: unknown): never {
  if (!isAbsent(error)) throw error;
  throw new Error('The voice worker is not running. Add "voice" to `workers` in pie.toml, and start the host again.');
}

async function listen(
  audio: AudioContext,
  ended: AbortSignal,
  onListening: (seconds: number) => void,
  send: (samples: Uint8Array) => void,
) {
  await audio.audioWorklet.addModule("/workbench/capture.js");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(`The microphone cannot be used (${error.message}). Allow it for this page in the browser.`);
  });
  try {
    if (ended.aborted) throw new Error("Hold the button down while you speak.");
    let held: number[] = [];
    let count = 0;
    const flush = () => {
      if (held.length) send(new Uint8Array(Int16Array.from(held).buffer));
      held = [];
    };
    const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" } as const;
    const capture = new AudioWorkletNode(audio, "capture", mono);
    capture.port.onmessage = ({ data }: MessageEvent<Int16Array>) => {
      if (held.push(...data) < audio.sampleRate * PIECE_SECONDS) return;
      onListening((count += held.length) / audio.sampleRate);
      flush();
    };
    audio.createMediaStreamSource(stream).connect(capture);
    onListening(0);
    await new Promise((resolve) => ended.addEventListener("abort", resolve));
    capture.port.close();
    capture.port.onmessage = null;
    flush();
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}
