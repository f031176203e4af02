// handle.play. A call that changes nothing makes no edit, so a mod can make it in every frame.
const PLAY_OPTIONS = ["loop", "speed", "fade", "time", "restart", "auto"];
const PLAY_ADVICE = byWord({
  "once repeat": "To play it once, give loop: false.",
  "crossFade crossfade fadeIn fadeTime blend transition": "Use `fade`, in seconds.",
  "timeScale rate playbackRate": "Use `speed`.",
  "onEnd onFinish onComplete": "Give loop: false, and await it.",
});
/** For a handle, that of the object whose animator plays its clips. */
const animatedFor = new WeakMap();
/** For such an object, what this mod last played on it. */
const lastPlays = new WeakMap();
/** From the last game_update to this one. A live game that is behind skips some. */
// biome-ignore lint/style/useConst: api.js sets it.
let framesInUpdate = 1;

/** In doubt it is the object itself, and the edit says what is wrong. */
function animatedOf(handle) {
  const known = animatedFor.get(handle);
  if (known && !known.destroyed) return known;
  let playedBy;
  try {
    if (__pie.answersAtOnce() && !handle.destroyed) ({ playedBy } = callAtOnce("scene_object_inspect", { target: handle.id }));
  } catch (error) {
    if (error.code !== "UNSUPPORTED") throw error;
  }
  const animated = playedBy ? handleFor({ id: playedBy }) : handle;
  animatedFor.set(handle, animated);
  return animated;
}

function checkPlay(clip, options) {
  if (clip !== null && (typeof clip !== "string" || !clip)) {
    throw new TypeError(`Give a clip's name, as in play("walk"), or null for none. It was given ${JSON.stringify(clip)}.`);
  }
  for (const key in checkFields(options, 'play("wave", { loop: false })')) {
    if (!PLAY_OPTIONS.includes(key)) throw new TypeError(`play has no option \`${key}\`. ${PLAY_ADVICE.get(key) ?? hint(key, PLAY_OPTIONS)}`);
  }
}

function playClip(handle, clip, options = {}) {
  checkPlay(clip, options);
  const animated = animatedOf(handle);
  const now = animated.components.animator;
  if (!lastPlays.has(animated)) lastPlays.set(animated, { usual: {}, done: NOTHING_TO_DO });
  const last = lastPlays.get(animated);
  const loop = options.loop ?? true;
  const isPresent = Boolean(now?.enabled) && (now.clip ?? null) === clip;
  const isHeld = last.clip === clip && last.loop === loop && frame - last.frame <= framesInUpdate;
  const starts = options.restart || (loop ? !isPresent : !isHeld && (!isPresent || now.finished));
  const wasLooping = last.loop !== false || last.clip !== clip;
  Object.assign(last, { clip, loop, frame });
  if (!starts && !isPresent) return last.done;

  const fields = starts ? { enabled: true, clip, loop, finished: false } : {};
  if (starts && (options.restart || !isHeld)) fields.time = options.time ?? 0; // Else `auto` has cut in, and it goes on.
  const wanted = { loop, auto: options.auto, speed: forOneCall(last, now, options, "speed"), fade: forOneCall(last, now, options, "fade") };
  for (const key in wanted) if (wanted[key] !== undefined && wanted[key] !== now?.[key]) fields[key] = wanted[key];
  const sent = Object.keys(fields).length ? animated.edit({ components: { animator: fields } }) : NOTHING_TO_DO;
  if (loop || clip === null) last.done = sent;
  else if (starts || wasLooping) last.done = __pie.strict(sent.then(waiterFor(animated, last)));
  return last.done;
}

/** An option that a later call leaves out goes back to what the animator had. */
function forOneCall({ usual }, now, options, key) {
  if (options[key] !== undefined) {
    usual[key] ??= now?.[key] ?? DEFAULTS.animator[key];
    return options[key];
  }
  const before = usual[key];
  usual[key] = undefined;
  return before;
}

/** What it gives waits until the clip that was last played is over. */
function waiterFor(animated, last) {
  const [clip, turn] = [last.clip, (last.turn = {})];
  return async () => {
    for (;;) {
      const now = !animated.destroyed && animated.components.animator;
      if (!now?.enabled || now.clip !== clip || now.loop || now.finished || last.turn !== turn) return;
      await new Promise((resolve) => setTimeout(resolve, 1000 / FRAMES_A_SECOND)); // api.wait would remark on a pause.
    }
  };
}
