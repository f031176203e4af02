declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

/** An audio worklet, bundled on its own. It posts the microphone's samples as 16-bit integers. */
class Capture extends AudioWorkletProcessor {
  process([input]: Float32Array[][]): boolean {
    const samples = input?.[0];
    if (samples) this.port.postMessage(Int16Array.from(samples, (each) => Math.max(-1, Math.min(1, each)) * 0x7fff));
    return true;
  }
}

registerProcessor("capture", Capture);

export {};
