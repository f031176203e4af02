// Pip the penguin: walking, jumping, being bowled over, and looking alive.

const SPEED = 5.5;
const GRIP = 12; // How quickly Pip reaches the speed that the keys ask for.
const JUMP_SPEED = 5;
const DIZZY_SECONDS = 0.6;
const SEA_LEVEL = -2.5;

let pip: Handle, body: Handle, eyes: Handle, leftWing: Handle, rightWing: Handle;
let home: Triple;
let stride = 0;
let idleSeconds = 0;
let dizzySeconds = 0;

export async function game_init(api: ModApi) {
  [pip, body, eyes, leftWing, rightWing] = await Promise.all(
    ["Pip", "Pip/Body", "Pip/Body/Eyes", "Pip/Body/Left wing", "Pip/Body/Right wing"].map(api.find),
  );
  home = [pip.position.x, pip.position.y, pip.position.z];
}

export function game_update(api: ModApi, dt: number) {
  dizzySeconds -= dt;
  if (dizzySeconds <= 0) walk(api, dt);
  animate(api.time, dt);
  if (pip.position.y < SEA_LEVEL) goHome();
}

export function game_onKey(api: ModApi, key: string) {
  if (key === "space" && pip.grounded) pip.velocity.y = JUMP_SPEED;
  if (key === "r") goHome();
}

export function game_onTrigger(api: ModApi, { trigger, other, started }: TriggerEvent) {
  if (!started || other !== pip || trigger.name !== "Arm" || dizzySeconds > 0) return;
  pip.velocity = [-pip.velocity.x * 0.6, 4.5, -pip.velocity.z * 0.6];
  dizzySeconds = DIZZY_SECONDS;
}

function goHome() {
  pip.position = home;
  pip.velocity = [0, 0, 0];
  dizzySeconds = 0;
}

function walk(api: ModApi, dt: number) {
  const held = (...keys: string[]) => Number(keys.some(api.isDown));
  const x = held("d", "right") - held("a", "left");
  const z = held("s", "down") - held("w", "up");
  const speed = SPEED / (Math.hypot(x, z) || 1);
  const blend = Math.min(1, GRIP * dt);
  pip.velocity.x += (x * speed - pip.velocity.x) * blend;
  pip.velocity.z += (z * speed - pip.velocity.z) * blend;
}

function animate(time: number, dt: number) {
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
  const turn = ((((heading - body.rotation.y) % 360) + 540) % 360) - 180;
  body.rotation.y += turn * Math.min(1, 14 * dt);
}
