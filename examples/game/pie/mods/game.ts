// Pip the penguin collects every gem on the island, against the clock. The guard's mind is pie/trees/guard.json.

const SPEED = 5.5;
const GRIP = 12; // How quickly Pip reaches the speed that the keys ask for.
const JUMP_SPEED = 5;
const DIZZY_SECONDS = 0.6;
const GRACE_SECONDS = 2.5; // After that, the sweeper and the guard leave Pip alone for a while.
const GUARD_REACH = 1.1;
const PENALTY_SECONDS = 5;
const SEA_LEVEL = -2.5;
const SWEEPER_DEGREES_A_SECOND = 70;
const CONFETTI_COLORS = ["#ffc933", "#ee6a5b", "#fff7ea", "#ff4f9e", "#4fb3cf"];
const OUT_OF_SIGHT: Triple = [0, -20, 0];
const STILL: Triple = [0, 0, 0];
const PLAYING_VIEW = { height: 7, distance: 9, pitch: -34 };
const WINNING_VIEW = { height: 1.9, distance: 5, pitch: -13 };

/** An object, and where the level has it. */
type Placed = { object: Handle; position: Triple; rotation: Triple };
type Scrap = { object: Handle; speed: Triple; seconds: number };

let pip: Handle, body: Handle, eyes: Handle, leftWing: Handle, rightWing: Handle;
let camera: Handle, arm: Handle, score: Handle, clock: Handle, banner: Handle;
let guard: Handle, guardBody: Handle, alarm: Handle, query: Handle, penalty: Handle;
let post: Triple;
let guardPace = 0;
let mark: Handle | null = null;
let home: Triple, gems: Placed[], crates: Placed[], confetti: Scrap[];
let left: Set<Placed>;
let seconds = 0;
let caught = 0;
let best = Infinity;
let stride = 0;
let idleSeconds = 0;
let dizzySeconds = 0;

export async function game_init(api: ModApi) {
  const find = (...targets: string[]) => Promise.all(targets.map(api.find));
  [pip, body, eyes] = await find("Pip", "Pip/Body", "Pip/Body/Eyes");
  [leftWing, rightWing] = await find("Pip/Body/Left wing", "Pip/Body/Right wing");
  [camera, arm, score, clock, banner] = await find("Camera", "Sweeper/Arm", "Score", "Clock", "Banner");
  [guard, guardBody, alarm, query] = await find("Guard", "Guard/Body", "Guard/Alarm", "Guard/Query");
  penalty = await api.find("Penalty");
  post = guard.position.toJSON();
  home = pip.position.toJSON();
  gems = (await api.findAll({ tag: "gem" })).map(placed);
  crates = (await api.findAll({ tag: "crate" })).map(placed);
  confetti = await Promise.all(Array.from({ length: 35 }, (_, index) => makeScrap(api, index)));
  startRound();
}

export function game_update(api: ModApi, dt: number) {
  dizzySeconds -= dt;
  if (dizzySeconds <= 0) walk(api, dt);
  if (pip.position.y < SEA_LEVEL) goHome();
  if (left.size) playRound(dt);
  else celebrate();
  if (left.size && isCaught()) getCaught(api);
  animatePip(api.time, dt);
  animateGuard(api.time);
  moveConfetti(dt);
  follow(left.size ? PLAYING_VIEW : WINNING_VIEW, dt);
}

export function game_onKey(api: ModApi, key: string) {
  if (key === "space" && pip.grounded) pip.velocity.y = JUMP_SPEED;
  if (key === "r") startRound();
}

export function game_onTrigger(api: ModApi, { trigger, other, started }: TriggerEvent) {
  if (!started || other !== pip) return;
  if (trigger === arm && dizzySeconds <= -GRACE_SECONDS) bowlOver();
  const gem = [...left].find(({ object }) => object === trigger);
  if (gem) collect(api, gem);
}

// The round

function placed(object: Handle): Placed {
  return { object, position: object.position.toJSON(), rotation: object.rotation.toJSON() };
}

function startRound() {
  for (const { object, position } of gems) {
    const [x, y, z] = position;
    const [angle, distance] = [Math.random() * 2 * Math.PI, Math.random() * Number(object.data.scatter ?? 0)];
    object.edit({ active: true, position: [x + Math.cos(angle) * distance, y, z + Math.sin(angle) * distance] });
  }
  for (const { object, position, rotation } of crates) {
    object.edit({ position, rotation, components: { rigidBody: { velocity: STILL, angularVelocity: STILL } } });
  }
  guard.position = post;
  left = new Set(gems);
  seconds = caught = 0;
  goHome();
  banner.setText("");
  showScore();
}

function playRound(dt: number) {
  seconds += dt;
  clock.setText(`${Math.floor(seconds)} s`);
  arm.rotation.y = (seconds * SWEEPER_DEGREES_A_SECOND) % 360;
  for (const { object, position } of left) {
    object.rotation.y = (seconds * 120 + position[0] * 40) % 360;
    object.position.y = position[1] + Math.sin(seconds * 3 + position[0]) * 0.12;
  }
}

function collect(api: ModApi, gem: Placed) {
  left.delete(gem);
  throwConfetti(gem.object, 10);
  gem.object.active = false;
  showScore();
  if (left.size) return;
  const remark = seconds < best ? "Press R to beat it" : `Your best is ${best.toFixed(1)} s`;
  banner.setText(`You win in ${seconds.toFixed(1)} s!\n${remark}`);
  api.log(`Won in ${seconds.toFixed(1)} s.`);
  best = Math.min(best, seconds);
}

function showScore() {
  const collected = gems.length - left.size;
  score.setText(`Gems ${collected} / ${gems.length}`);
  score.setData({ collected, caught, won: left.size === 0 });
}

function celebrate() {
  if (!pip.grounded) return;
  pip.velocity.y = 3.5;
  throwConfetti(pip, 18);
}

// Pip

function walk(api: ModApi, dt: number) {
  const held = (...keys: string[]) => Number(keys.some(api.isDown));
  const x = held("d", "right") - held("a", "left");
  const z = held("s", "down") - held("w", "up");
  const speed = SPEED / (Math.hypot(x, z) || 1);
  const blend = Math.min(1, GRIP * dt);
  pip.velocity.x += (x * speed - pip.velocity.x) * blend;
  pip.velocity.z += (z * speed - pip.velocity.z) * blend;
}

function bowlOver() {
  pip.velocity = [-pip.velocity.x * 0.6, 4.5, -pip.velocity.z * 0.6];
  dizzySeconds = DIZZY_SECONDS;
}

function goHome() {
  pip.position = home;
  pip.velocity = STILL;
  dizzySeconds = -GRACE_SECONDS;
}

function animatePip(time: number, dt: number) {
  const pace = Math.hypot(pip.velocity.x, pip.velocity.z) / SPEED;
  stride += pace * 16 * dt;
  idleSeconds = pace > 0.1 ? 0 : idleSeconds + dt;

  if (dizzySeconds > 0) body.rotation.y += 1200 * dt;
  else if (pace > 0.1) turnTo((Math.atan2(pip.velocity.x, pip.velocity.z) * 180) / Math.PI, dt);
  else if (idleSeconds > 0.4) turnTo(0, dt); // Left alone, Pip looks round at you.

  body.rotation.x = pace * 10;
  body.rotation.z = Math.sin(stride) * pace * 12;
  body.position.y = Math.abs(Math.sin(stride)) * pace * 0.08;
  leftWing.rotation.z = pip.grounded ? 20 + pace * 30 : 95 + Math.sin(time * 35) * 30;
  rightWing.rotation.z = -leftWing.rotation.z;
  eyes.scale.y = time % 3 > 2.88 ? 0.1 : 1;
}

function turnTo(heading: number, dt: number) {
  const shortestTurn = ((((heading - body.rotation.y) % 360) + 540) % 360) - 180;
  body.rotation.y += shortestTurn * Math.min(1, 14 * dt);
}

// The guard

function isCaught() {
  return dizzySeconds <= -GRACE_SECONDS && guard.position.distanceTo(pip.position) < GUARD_REACH;
}

function getCaught(api: ModApi) {
  pip.velocity = [(pip.position.x - guard.position.x) * 3, 5, (pip.position.z - guard.position.z) * 3];
  dizzySeconds = DIZZY_SECONDS;
  seconds += PENALTY_SECONDS;
  penalty.setText(`Caught! +${PENALTY_SECONDS} s`);
  api.wait(2).then(() => penalty.setText(""));
  caught++;
  showScore();
}

/** His pace shows his mood: the tree has him run after Pip, trot to where Pip was, and stroll on patrol. */
function animateGuard(time: number) {
  const pace = Math.hypot(guard.velocity.x, guard.velocity.z);
  const shown = pace > 3.5 ? alarm : pace > 2.5 ? query : null;
  const isSteady = pace > 1 && Math.abs(pace - guardPace) < 0.01;
  if (isSteady && shown !== mark) showMark(shown);
  guardPace = pace;
  guardBody.rotation.z = Math.sin(time * (pace > 2.5 ? 16 : 8)) * Math.min(pace, 3) * 3;
  guardBody.rotation.x = pace * 3;
  query.rotation.y = -guard.rotation.y;
}

function showMark(shown: Handle | null) {
  if (mark) mark.active = false;
  if (shown) shown.active = true;
  mark = shown;
}

// The camera and the confetti

function follow({ height, distance, pitch }: typeof PLAYING_VIEW, dt: number) {
  const blend = Math.min(1, 5 * dt);
  camera.position.x += (pip.position.x - camera.position.x) * blend;
  camera.position.y += (Math.max(0, pip.position.y) + height - camera.position.y) * blend * 0.6;
  camera.position.z += (pip.position.z + distance - camera.position.z) * blend;
  camera.rotation.x += (pitch - camera.rotation.x) * blend * 0.6;
}

async function makeScrap(api: ModApi, index: number): Promise<Scrap> {
  const color = CONFETTI_COLORS[index % CONFETTI_COLORS.length];
  const scale: Triple = [0.16, 0.03, 0.11];
  const object = await api.spawn({ name: "Confetti", primitive: "cube", color, scale, position: OUT_OF_SIGHT });
  return { object, speed: STILL, seconds: 0 };
}

function throwConfetti(from: Handle, count: number) {
  for (const scrap of confetti.filter((each) => each.seconds <= 0).slice(0, count)) {
    scrap.object.position = from.position;
    scrap.speed = [(Math.random() - 0.5) * 5, 3 + Math.random() * 2.5, (Math.random() - 0.5) * 4];
    scrap.seconds = 1.2;
  }
}

function moveConfetti(dt: number) {
  for (const scrap of confetti.filter((each) => each.seconds > 0)) {
    const { object, speed } = scrap;
    const [x, y, z] = object.position;
    speed[1] -= 7 * dt;
    scrap.seconds -= dt;
    object.position = scrap.seconds > 0 ? [x + speed[0] * dt, y + speed[1] * dt, z + speed[2] * dt] : OUT_OF_SIGHT;
    object.rotation = [scrap.seconds * speed[0] * 300, 0, scrap.seconds * speed[2] * 300];
  }
}
