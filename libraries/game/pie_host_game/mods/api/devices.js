// `api.mouse`, `api.aim`, `api.gamepad`, `api.touches` and `game_onClick`.

function checkBuiltIn(what) {
  if (!__pie.answersAtOnce()) throw new Error(`${what} works only in the built-in world. An engine's game gives a mod only keys.`);
}

/** The answer of devices.py, which is asked once a frame. */
function askedEachFrame(question) {
  let [askedIn, answer] = [-1];
  return (more) => {
    if (askedIn !== frame || more) {
      checkBuiltIn("A mouse, touch or a gamepad");
      [askedIn, answer] = [frame, __pie.requestAtOnce({ name: "pie:devices", arguments: { ...question, ...more } })];
    }
    return answer;
  };
}

const [devices, hit, aimed] = [askedEachFrame({}), askedEachFrame({ hit: true }), askedEachFrame({ aim: true })];

/** A list that also has x, y and z. */
const withAxes = (list) => Object.defineProperties([...list], Object.fromEntries(list.map((value, at) => ["xyz"[at], { value }])));

/** A button is named, or numbered as a browser numbers it. */
function buttonsOf(device, names, usual) {
  function named(button = usual) {
    const name = typeof button === "number" ? names[button] : String(button).toLowerCase();
    if (!names.includes(name)) throw new RangeError(`The ${device} has no button "${button}". It has ${names.join(", ")}.`);
    return name;
  }
  return {
    isDown: (button) => devices().held[device].includes(named(button)),
    wasPressed: (button) => devices().pressed[device].includes(named(button)),
  };
}

function strictDevice(name, device, advice) {
  refuseWrites(device, `api.${name}.`, advice);
  const errorFor = (_, key) => `api.${name} has no \`${key}\`. ${advice.get(key) ?? hint(key, Object.keys(device))}`;
  return Object.setPrototypeOf(device, strictPrototype(errorFor));
}

const mouse = strictDevice(
  "mouse",
  {
    get x() { return devices().position[0]; },
    get y() { return devices().position[1]; },
    get position() { return withAxes(devices().position); },
    get dx() { return devices().moved[0]; },
    get dy() { return devices().moved[1]; },
    get wheel() { return devices().wheel; },
    get buttons() { return [...devices().held.mouse]; },
    ...buttonsOf("mouse", MOUSE_BUTTONS, "left"),
    get object() { return hit().id ? handleFor(hit()) : null; },
    get point() { return hit().point ? withAxes(hit().point) : null; },
    get ray() { return hit().ray ? { origin: withAxes(hit().ray[0]), direction: withAxes(hit().ray[1]) } : null; },
    get locked() { return devices().locked; },
    lock: (locked = true) => void devices({ lock: Boolean(locked) }),
    unlock: () => mouse.lock(false),
  },
  byWord({
    "down left right middle pressed button held leftDown rightDown": 'Use isDown("left"), or wasPressed("left") for one frame.',
    "clicked justPressed onClick": 'Use wasPressed("left"), or declare game_onClick(api, { object, point }).',
    "delta deltaX deltaY movement movementX movementY": "Use `dx` and `dy`, in pixels since the last frame.",
    "scroll wheelDelta": "Use `wheel`.",
    "hover hovered over target hit worldPosition": "Use `object`, and `point` for the place on it.",
    "locked pointerLock requestPointerLock capture": "Use lock() and unlock(), or the camera's `lockPointer`.",
  }),
);

const AIM = strictPrototype((_, key) => `api.aim has no \`${key}\`. It has origin, direction, object and point.`);

function aim() {
  const { origin, direction, id, point } = aimed();
  if (!origin) throw new Error("api.aim has no camera to aim through. Give an object a `camera`.");
  const object = id ? handleFor({ id }) : null;
  return { __proto__: AIM, origin: withAxes(origin), direction: withAxes(direction), object, point: withAxes(point) };
}

const gamepad = strictDevice(
  "gamepad",
  {
    get leftStick() { return withAxes(devices().sticks[0]); },
    get rightStick() { return withAxes(devices().sticks[1]); },
    get buttons() { return [...devices().held.gamepad]; },
    ...buttonsOf("gamepad", GAMEPAD_BUTTONS),
  },
  byWord({ "axes left right x y": "Use leftStick.x and leftStick.y, or those of rightStick." }),
);

const touches = () => devices().touches.map(([id, x, y]) => ({ id, x, y }));

const CLICK = strictPrototype((_, key) => `A click has no \`${key}\`. It is called as ${signature("game_onClick")}.`);

function click({ a, point }) {
  const given = { __proto__: CLICK, object: a ? Handle.touched(a, true) : null, point: point ? withAxes(point) : null };
  runHook("key", hooks.game_onClick, given);
}
