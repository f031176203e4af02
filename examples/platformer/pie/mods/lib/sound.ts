/** Plays one of the effects in pie/sounds. */
export function sound(api: ModApi, name: string, options: SoundOptions = {}) {
  api.playSound(`pie/sounds/${name}.wav`, options);
}
