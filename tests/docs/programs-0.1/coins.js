// pie/mods/coins.js
let player, score, coins;

async function game_init(api) {
  [player, score] = await Promise.all([api.find("Player"), api.find("Score")]);
  coins = new Set(await api.findAll({ tag: "coin" }));
}

function game_update(api, dt) {
  for (const coin of coins) coin.rotation.y += 120 * dt;
}

function game_onTrigger(api, { trigger, other, started }) {
  if (!started || other !== player || !coins.delete(trigger)) return;
  trigger.destroy();
  score.setText(coins.size ? `${coins.size} to go` : "You win!");
}
