// Starting and stopping sounds. The game answers at once, so a missing file throws where it is named.
const SOUND_USAGE = 'api.playSound("pie/sounds/coin.wav", { volume: 0.5 })';
const SOUND_OPTIONS = ["volume", "pitch", "loop", "position", "object", "range"];
const A_SOUND = strictPrototype((_, key) => `A sound has no \`${key}\`. It has volume, pitch and stop().`);

function callForSound(name, given) {
  if (__pie.answersAtOnce()) return callAtOnce(name, given);
  throw new TypeError("In an engine's world, a mod cannot play sounds. Use the engine's own.");
}

function soundPlace({ object, position, ...others }) {
  if (position instanceof Handle) return soundPlace({ ...others, object: position });
  return { ...others, object: object ?? undefined, position: position == null ? undefined : triple(position) };
}

const SOUND = {
  playSound(path, options = {}) {
    if (typeof path !== "string") throw new TypeError(`Give a file's path, as in ${SOUND_USAGE}.`);
    const unknown = Object.keys(checkFields(options, SOUND_USAGE)).find((key) => !SOUND_OPTIONS.includes(key));
    if (unknown) throw new TypeError(`api.playSound has no option \`${unknown}\`. ${hint(unknown, SOUND_OPTIONS)}`);
    const { id } = callForSound("scene_sound_play", { ...soundPlace(options), path });
    const now = { volume: options.volume ?? 1, pitch: options.pitch ?? 1 };
    const tune = (key, value) => {
      if (value !== now[key]) callForSound("scene_sound_change", { id, [key]: value });
      now[key] = value;
    };
    return {
      __proto__: A_SOUND,
      get volume() { return now.volume; },
      set volume(value) { tune("volume", value); },
      get pitch() { return now.pitch; },
      set pitch(value) { tune("pitch", value); },
      stop: () => void callForSound("scene_sound_change", { id, stop: true }),
    };
  },
  stopSound(path) {
    if (Object.getPrototypeOf(path ?? {}) === A_SOUND) path.stop();
    else callForSound("scene_sound_change", { path, stop: true });
  },
};
