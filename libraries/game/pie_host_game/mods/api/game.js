// The part of the api that is about the game as a whole: its levels, its pause and its storage.
// biome-ignore lint/style/useConst: api.js sets it.
let isBuiltIn = true;

function builtIn(member) {
  if (isBuiltIn) return controls;
  throw new Error(`api.${member} works only in the built-in world, and this game runs in an engine.`);
}

const NO_STORAGE = Object.fromEntries(["get", "set", "has", "remove", "delete", "keys", "clear"].map((name) => [name, () => builtIn("storage")]));

const GAME_API = {
  get storage() { return isBuiltIn ? controls.storage : NO_STORAGE; },
  get paused() { return controls.state.paused; },
  pause(paused = true) {
    if (typeof paused !== "boolean") throw new TypeError("api.pause takes no time. It lasts until api.resume().");
    builtIn("pause").pause(paused);
  },
  resume: () => builtIn("resume").pause(false),
  loadLevel(name, more) {
    builtIn("loadLevel");
    if (typeof name !== "string") throw new TypeError(`api.loadLevel takes a level's name, not ${String(name)}. To restart, give api.level.`);
    if (more !== undefined) throw new TypeError("api.loadLevel takes only a name. To carry values over, use api.storage.set(key, value).");
    return ask({ name: "api.loadLevel", arguments: { name } }, () => {});
  },
};

const GAME_ADVICE = {
  "restart restartLevel reload reloadLevel": "Use api.loadLevel(api.level).",
  "loadScene changeScene openLevel setLevel nextLevel": "Use api.loadLevel(name).",
  "unpause setPaused togglePause isPaused timeScale": "Use api.pause(), api.resume() and api.paused.",
  "save load localStorage store": "Use api.storage.get(key) and api.storage.set(key, value).",
};
