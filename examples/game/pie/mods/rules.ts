// The round: gems, the score, the win and the restart. Also the sweeper, the confetti and the camera.

const SWEEPER_DEGREES_A_SECOND = 70;
const CONFETTI_COLORS = ["#ffc933", "#ee6a5b", "#fff7ea", "#f59fb5", "#4fb3cf"];
const OUT_OF_SIGHT: Triple = [0, -20, 0];
const PLAYING_VIEW = { height: 7, distance: 9, pitch: -34 };
const WINNING_VIEW = { height: 1.9, distance: 5, pitch: -13 };

type Placed = { object: Handle; position: Triple; rotation: Triple };
type Scrap = { object: Handle; speed: Triple; seconds: number };

let pip: Handle, camera: Handle, arm: Handle, score: Handle, clock: Handle, banner: Handle;
let gems: Placed[], crates: Placed[], confetti: Scrap[];
let left: Set<Placed>;
let seconds = 0;
let best = Infinity;

export async function game_init(api: ModApi) {
  [pip, camera, arm, score, clock, banner] = await Promise.all(
    ["Pip", "Camera", "Arm", "Score", "Clock", "Banner"].map(api.find),
  );
  gems = (await api.findAll({ tag: "gem" })).map(placed);
  crates = (await api.findAll({ tag: "crate" })).map(placed);
  confetti = await Promise.all(Array.from({ length: 40 }, (_, index) => makeScrap(api, index)));
  startRound();
}

export function game_update(api: ModApi, dt: number) {
  if (left.size) {
    seconds += dt;
    clock.setText(`${Math.floor(seconds)} s`);
    arm.rotation.y = (seconds * SWEEPER_DEGREES_A_SECOND) % 360;
  } else if (pip.grounded) {
    pip.velocity.y = 3.5;
    throwConfetti(pip, 20);
  }
  for (const { object, position } of left) {
    object.rotation.y = (api.time * 120 + position[0] * 40) % 360;
    object.position.y = position[1] + Math.sin(api.time * 3 + position[0]) * 0.12;
  }
  moveConfetti(dt);
  follow(left.size ? PLAYING_VIEW : WINNING_VIEW, dt);
}

export function game_onKey(api: ModApi, key: string) {
  if (key === "r") startRound();
}

export function game_onTrigger(api: ModApi, { trigger, other, started }: TriggerEvent) {
  const gem = gems.find(({ object }) => object === trigger);
  if (!started || other !== pip || !gem || !left.delete(gem)) return;
  throwConfetti(gem.object, 10);
  gem.object.edit({ active: false });
  showScore();
  if (!left.size) win(api);
}

function placed(object: Handle): Placed {
  return { object, position: object.position.toJSON(), rotation: object.rotation.toJSON() };
}

function startRound() {
  for (const { object, position: [x, y, z] } of gems) {
    const [angle, distance] = [Math.random() * 2 * Math.PI, Math.random() * Number(object.data.scatter ?? 0)];
    object.edit({ active: true, position: [x + Math.cos(angle) * distance, y, z + Math.sin(angle) * distance] });
  }
  for (const { object, position, rotation } of crates) {
    object.edit({ position, rotation, components: { rigidBody: { velocity: [0, 0, 0], angularVelocity: [0, 0, 0] } } });
  }
  left = new Set(gems);
  seconds = 0;
  banner.setText("");
  showScore();
}

function showScore() {
  score.setText(`Gems ${gems.length - left.size} / ${gems.length}`);
  score.setData({ collected: gems.length - left.size, won: left.size === 0 });
}

function win(api: ModApi) {
  const remark = seconds < best ? "Press R to beat it" : `Your best is ${best.toFixed(1)} s`;
  banner.setText(`You win in ${seconds.toFixed(1)} s!\n${remark}`);
  best = Math.min(best, seconds);
  api.log(`Won in ${seconds.toFixed(1)} s.`);
}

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
  return { object, speed: [0, 0, 0], seconds: 0 };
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
    speed[1] -= 7 * dt;
    object.position.set(object.position.x + speed[0] * dt, object.position.y + speed[1] * dt, object.position.z + speed[2] * dt);
    object.rotation = [scrap.seconds * speed[0] * 300, 0, scrap.seconds * speed[2] * 300];
    if ((scrap.seconds -= dt) <= 0) object.position = OUT_OF_SIGHT;
  }
}
