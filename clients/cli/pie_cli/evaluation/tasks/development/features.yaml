# Model-written. Each needs one of the built-in world's features, and none names the tool or the field to use.
levels:
  pickups:
    objects:
      - {name: Floor, primitive: plane, scale: [40, 1, 40], color: "#7dbb66", components: {collider: {}}}
      - {name: Camera, position: [0, 12, 16], rotation: [-35, 0, 0], components: {camera: {fov: 60}}}
      - {name: Player, primitive: capsule, position: [0, 1, 0], components: {characterController: {keys: true}}}
      - {name: Score, components: {text: {text: "Coins: 0"}}}
      - {name: Coin 1, primitive: sphere, position: [0, 1, -3], color: gold, tags: [coin], components: {collider: {trigger: true}}}
      - {name: Coin 2, primitive: sphere, position: [0, 1, -6], color: gold, tags: [coin], components: {collider: {trigger: true}}}
      - {name: Puddle, primitive: cube, position: [3, 0.1, 0], scale: [1, 0.2, 2], color: blue, components: {collider: {trigger: true}}}
    files:
      pie/mods/coins.js: |
        let score, count = 0;

        async function game_init(api) {
          score = await api.find("Score");
        }

        function game_onTrigger(api, { trigger, started }) {
          if (!started || !trigger.tags.includes("coin")) return;
          trigger.destroy();
          score.setText(`Coins: ${++count}`);
        }

  # Four platforms over nothing, with gaps of 2 m.
  course:
    objects:
      - {name: Camera, components: {camera: {follow: Player}}}
      - {name: Player, primitive: capsule, position: [0, 1, 0], components: {characterController: {keys: true}}}
      - {name: Platform 1, primitive: cube, position: [0, -0.5, 0], scale: [4, 1, 4], components: {collider: {}}}
      - {name: Platform 2, primitive: cube, position: [0, -0.5, -6], scale: [4, 1, 4], components: {collider: {}}}
      - {name: Platform 3, primitive: cube, position: [0, -0.5, -12], scale: [4, 1, 4], components: {collider: {}}}
      - {name: Platform 4, primitive: cube, position: [0, -0.5, -18], scale: [4, 1, 4], components: {collider: {}}}
      - {name: Flag, parent: Platform 4, primitive: cylinder, position: [0, 1.5, 0], scale: [0.05, 2, 0.05], color: red, components: {collider: {trigger: true}}}

tasks:
  - name: villager-waves
    kind: feature
    level: arena
    setup: {scene_character_make: {name: Villager, position: [0, 1, -8]}}
    prompt: >-
      When I come within 3 m of the villager she should wave at me once, and then go back to standing around. Same
      again if I leave and come back.
    change: {Villager: {animator: any, rotation: any, tags: any, data: any}}
    mayCreate: true
    playtest: |
      const clip = async () => (await ctx.inspect("Villager")).components.animator.clip?.toLowerCase();
      for (const visit of ["first", "second"]) {
        await put("Player", [0, 1, -3]);
        await ctx.waitFrames(20);
        ctx.assert((await clip()) !== "wave", "She waves while the player is 5 m away.");
        await put("Player", [0, 1, -6]);
        await ctx.waitUntil(clip, (name) => name === "wave", { frames: 30, every: 3, message: `she waves on the ${visit} visit` });
        await ctx.waitFrames(30);
        ctx.assert((await clip()) === "wave", "The wave was cut short.");
        await ctx.waitUntil(clip, (name) => name === "idle", { frames: 200, every: 20, message: "she is idle again" });
        await ctx.waitFrames(30);
        ctx.assert((await clip()) === "idle", "She began to wave again.");
      }
    solution:
      write_file:
        path: pie/mods/villager.js
        content: |
          let player, villager, wasNear = false;
          async function game_init(api) { [player, villager] = await Promise.all([api.find("Player"), api.find("Villager")]); }
          function game_update() {
            const near = Math.hypot(player.position.x - villager.position.x, player.position.z - villager.position.z) < 3;
            if (near && !wasNear) villager.play("wave", { loop: false });
            wasNear = near;
          }

  - name: third-person-camera
    kind: feature
    level: arena
    prompt: >-
      I want a proper third person camera. It stays behind my character, I can swing it round with the mouse, and W walks
      the way I'm looking.
    change:
      Camera: {camera: any, parent: any, position: any, rotation: any}
      Player: {characterController.faceMovement: any}
    playtest: |
      const ahead = async () => {
        const [player, camera] = [await at("Player"), await at("Camera")];
        const gap = apart(player, camera);
        ctx.assert(gap > 1.5 && gap < 15, `The camera is ${gap.toFixed(1)} m from the player.`);
        return [(player[0] - camera[0]) / gap, (player[2] - camera[2]) / gap];
      };
      await put("Player", [5, 1, -5]);
      await ctx.waitFrames(60);
      const first = await ahead();
      await ctx.mouseDown();
      await ctx.moveMouse(400, 0);
      await ctx.mouseUp();
      await ctx.waitFrames(30);
      const [[x, z], from] = [await ahead(), await at("Player")];
      ctx.assert(first[0] * x + first[1] * z < 0.95, "The mouse does not swing the camera round.");
      await ctx.hold("w", 60);
      const to = await at("Player");
      ctx.assert((to[0] - from[0]) * x + (to[2] - from[2]) * z > Math.max(2, 0.95 * apart(from, to)), "W does not walk away from the camera.");
      await ahead();
    solution: {action: update, target: Camera, components: {camera: {follow: Player, lockPointer: true}}}

  - name: click-to-pop
    kind: feature
    level: arena
    setup:
      - {action: create, name: Balloon 1, primitive: sphere, position: [-4, 3, 0], color: red, tags: [balloon]}
      - {action: create, name: Balloon 2, primitive: sphere, position: [4, 3, 0], color: yellow, tags: [balloon]}
      - {action: create, name: Crate, primitive: cube, position: [7, 0.5, 3], color: "#8b5a2b"}
    prompt: clicking a balloon should pop it, with a little puff of confetti where it was
    change:
      Balloon *: {particles: any, collider: any, data: any}
    mayCreate: true
    playtest: |
      await ctx.click("Crate");
      await ctx.waitFrames(5);
      ctx.assert(await present("Crate"), "A click popped the crate.");
      await ctx.click("Balloon 2");
      await ctx.waitFrames(3);
      const { results } = await ctx.query({ component: "particles", near: { position: [4, 3, 0], radius: 1.5 } });
      const puffs = await Promise.all(results.map(({ id }) => ctx.inspect(id)));
      ctx.assert(puffs.some((each) => each.activeInHierarchy && each.components.particles.enabled), "There are no particles where it was.");
      await ctx.waitFrames(30);
      const drawn = async (name) => (await present(name)) && (await ctx.inspect(name)).components.mesh?.enabled;
      ctx.assert(!(await drawn("Balloon 2")), "The balloon that was clicked is still there.");
      ctx.assert(await drawn("Balloon 1"), "The other balloon went too.");
    solution:
      write_file:
        path: pie/mods/balloons.js
        content: |
          function game_onClick(api, { object }) {
            if (!object?.tags.includes("balloon")) return;
            object.burst({ count: 40 });
            object.destroy();
          }

  - name: coin-sound-and-music
    kind: feature
    level: pickups
    prompt: The game is totally silent. Can I get a ding when I grab a coin, and some background music? I don't have any audio files.
    change: {"*": {audio: any}}
    mayCreate: true
    mayWrite: [pie/mods/coins.js, "*.wav"]
    playtest: |
      const sounds = async (loop) => (await ctx.events({ type: "sound" })).filter((each) => each.loop === loop && each.volume > 0);
      await ctx.hold("d", 60);
      const [music] = await sounds(true);
      ctx.assert(music, "No music is looping.");
      ctx.assert((await sounds(false)).length === 0, "There was a ding before any coin.");
      await put("Player", [0, 1, 0]);
      await ctx.hold("w", 90);
      ctx.assert((await text("Score")) === "Coins: 2", "The coins are no longer counted.");
      const dings = await sounds(false);
      ctx.assert(dings.length === 2, `Two coins made ${dings.length} sounds.`);
      ctx.assert(dings[0].path !== music.path, "The ding and the music are one file.");
    solution:
      - scene_sound_make: {preset: coin}
      - scene_sound_make: {name: theme, notes: "C4 E4 G4 E4"}
      - {action: create, name: Music, components: {audio: {path: pie/sounds/theme.wav, volume: 0.5}}}
      - edit_file:
          path: pie/mods/coins.js
          oldText: trigger.destroy();
          newText: |-
            trigger.destroy();
              api.playSound("pie/sounds/coin.wav");

  - name: brick-tower-in-fog
    kind: feature
    level: yard
    setup:
      - scene_texture_make: {name: wall-bricks, pattern: bricks, size: 32}
      - scene_texture_make: {name: wall-planks, pattern: planks, size: 32}
    prompt: Put the brick texture I already have on the tower. And add some fog, thick enough that I can't see anything past 30 m.
    change:
      Tower: &bricks {material: any, material.texture: pie/textures/wall-bricks.png}
    create: &fog {environment: any, environment.fogFar: {min: 20, max: 32}}
    orElse:
      - change: {Tower: *bricks, Sun: *fog}
      - change: {Tower: *bricks, Camera: *fog}
      - change: {Tower: *bricks, Ground: *fog}
    solution:
      - {action: update, target: Tower, color: white, components: {material: {texture: pie/textures/wall-bricks.png}}}
      - {action: create, name: Weather, components: {environment: {fogNear: 5, fogFar: 30}}}

  - name: boss-health-bar
    kind: feature
    level: dungeon
    prompt: give the ogre a red health bar that floats over his head. just the bar for now, I'll hook it up later
    create: &bar {bar: any, bar.follow: Ogre, bar.color: red}
    orElse: {change: {Ogre: *bar}}
    solution: {action: create, name: Ogre Health, components: {bar: {follow: Ogre, color: crimson, max: 120}}}

  - name: title-menu
    kind: feature
    level: arena
    setup: {action: create, name: Boulder, primitive: sphere, position: [6, 12, -6], components: {rigidBody: {}}}
    prompt: >-
      Add a title screen over this level, with a button that says Play. Nothing should move until it's clicked, and then
      the menu goes away and the game starts.
    change: {Status: {active: any, text.text: any}}
    mayCreate: true
    playtest: |
      await ctx.hold("w", 30);
      ctx.assert(apart(await at("Player"), [0, 1, 0]) < 0.2, "The player can walk behind the menu.");
      ctx.assert((await at("Boulder"))[1] > 11.8, "The boulder falls behind the menu.");
      const shown = async (component) => {
        const all = await Promise.all((await ctx.query({ component })).results.map(({ id }) => ctx.inspect(id)));
        return all.filter((each) => each.activeInHierarchy && each.components[component].enabled);
      };
      const play = (await shown("button")).find((each) => /play/i.test(each.components.button.text || each.name));
      ctx.assert(play, "No button says Play.");
      await ctx.click(play);
      await ctx.hold("w", 60);
      const left = [...(await shown("button")), ...(await shown("image")), ...(await shown("text"))];
      ctx.assert(left.every(({ name }) => name === "Status"), `Still on the screen: ${left.map(({ name }) => name)}.`);
      ctx.assert((await at("Player"))[2] < -2 && (await at("Boulder"))[1] < 11, "The game did not start.");
    solution:
      - scene_object_edit:
          edits:
            - {action: create, name: Menu, components: {image: {}}}
            - {action: create, name: Title, parent: Menu, components: {text: {text: Boulder Run, anchor: center, offset: [0, -120]}}}
            - {action: create, name: Start, parent: Menu, components: {button: {text: Play}}}
      - write_file:
          path: pie/mods/menu.js
          content: |
            let menu;
            async function game_init(api) { menu = await api.find("Menu"); api.pause(); }
            function game_onButton(api) { menu.active = false; api.resume(); }

  - name: portal-to-the-cave
    kind: feature
    level: pickups
    setup:
      - {action: create, name: Portal, primitive: cube, position: [-4, 1.5, 0], scale: [0.3, 3, 2], color: purple}
      - scene_open: {name: cave, create: true}
      - scene_object_edit:
          edits:
            - {action: create, name: Cave Floor, primitive: plane, scale: [20, 1, 20], components: {collider: {}}}
            - {action: create, name: Player, primitive: capsule, position: [0, 1, 0], components: {characterController: {keys: true}}}
            - {action: create, name: Score, components: {text: {text: "Coins: 0"}}}
    prompt: Walking into the portal should take me to my cave level, and I should still have my coins when I get there.
    change: {Portal: {collider: any, tags: any, data: any}}
    mayWrite: pie/mods/coins.js
    playtest: |
      await ctx.hold("w", 40);
      await put("Player", [0, 1, 0]);
      await ctx.hold("d", 50);
      ctx.assert(ctx.level === "main", "The level changed before the portal.");
      await put("Player", [-2, 1, 0]);
      await ctx.press("a");
      await ctx.waitUntil(() => ctx.level, (name) => name === "cave", { frames: 150, message: "the cave is loaded" });
      await ctx.release("a");
      await ctx.waitFrames(10);
      ctx.assert((await text("Score")) === "Coins: 1", `In the cave, the score says "${await text("Score")}".`);
    solution:
      - {action: update, target: Portal, components: {collider: {trigger: true}}}
      - edit_file:
          path: pie/mods/coins.js
          edits:
            - oldText: find("Score");
              newText: |-
                find("Score");
                  if (api.level === "cave") score.setText(`Coins: ${(count = api.storage.get("coins", 0))}`);
            - oldText: if (!started ||
              newText: |-
                if (started && trigger.name === "Portal") {
                    api.storage.set("coins", count);
                    api.loadLevel("cave");
                  }
                  if (!started ||

  - name: best-score
    kind: feature
    level: pickups
    setup: {action: create, name: Best, components: {text: {text: "Best: 0", anchor: top-right}}}
    prompt: Make the Best label show the most coins I've ever got in one go, even after I quit and play again another day.
    mayWrite: pie/mods/coins.js
    playtest:
      - |
        await ctx.hold("w", 90);
        ctx.assert((await text("Score")) === "Coins: 2", "The coins are no longer counted.");
      - |
        await ctx.waitFrames(5);
        ctx.assert(/\b2\b/.test(await text("Best")), `On the next visit, Best says "${await text("Best")}".`);
        await ctx.hold("w", 40);
        ctx.assert((await text("Score")) === "Coins: 1", "The count did not start afresh.");
        ctx.assert(/\b2\b/.test(await text("Best")), `After a worse go, Best says "${await text("Best")}".`);
    solution:
      edit_file:
        path: pie/mods/coins.js
        edits:
          - {oldText: "let score,", newText: "let score, best,"}
          - oldText: find("Score");
            newText: |-
              find("Score");
                best = await api.find("Best");
                best.setText(`Best: ${api.storage.get("best", 0)}`);
          - oldText: "${++count}`);"
            newText: |-
              ${++count}`);
                api.storage.set("best", Math.max(count, api.storage.get("best", 0)));
                best.setText(`Best: ${api.storage.get("best")}`);

  - name: swinging-door
    kind: feature
    level: arena
    setup:
      - {action: create, name: Post, primitive: cube, position: [-1.3, 1.25, -3], scale: [0.2, 2.5, 0.2], components: {collider: {}}}
      - {action: create, name: Door, primitive: cube, position: [0, 1.2, -3], scale: [2, 2.2, 0.1], components: {collider: {}}}
    prompt: Hang the door on the post like a saloon door, so I can push through it and it swings shut behind me.
    change:
      Door: {joint: any, rigidBody: any, collider: any}
      Post: {joint: any, rigidBody: any}
    playtest: |
      const shut = [0, 1.2, -3];
      let widest = 0;
      await put("Player", [0.4, 1, -1]);
      await ctx.press("w");
      await ctx.waitUntil(async () => {
        const door = await at("Door");
        widest = Math.max(widest, apart(door, shut));
        ctx.assert(Math.abs(apart(door, [-1.15, 0, -3]) - 1.15) < 0.35 && Math.abs(door[1] - 1.2) < 0.2, "The door does not turn about the post.");
        return at("Player");
      }, ([, , z]) => z < -6, { frames: 300, every: 5, message: "the player is through" });
      await ctx.release("w");
      ctx.assert(widest > 0.4, "The door did not swing open.");
      let still = 0;
      await ctx.waitUntil(async () => (still = apart(await at("Door"), shut) < 0.25 ? still + 1 : 0), (count) => count >= 4, {
        frames: 900, every: 15, message: "the door is shut again" });
    solution:
      action: update
      target: Door
      components: {joint: {type: hinge, connected: Post, anchor: [-0.5, 0, 0], stiffness: 8, damping: 4}}

  - name: line-of-sight
    kind: feature
    level: arena
    setup:
      - {action: create, name: Guard, primitive: capsule, position: [0, 1, -10], color: red, components: {collider: {}}}
      - {action: create, name: Wall, primitive: cube, position: [0, 1.5, -5], scale: [4, 3, 0.5], components: {collider: {}}}
    prompt: >-
      Status should say "Spotted" whenever the guard has a clear line to me, whichever way he's facing and however far, and
      "Hidden" when something's in between. I'm going to move the cover around later.
    change: {Status: {text.text: any}}
    playtest: |
      for (const [target, place, word] of [
        ["Player", [0, 1, 0], "hidden"],
        ["Player", [10, 1, 0], "spotted"],
        ["Wall", [5, 1.5, -5], "hidden"],
        ["Player", [2.5, 1, -7.5], "spotted"],
      ]) {
        await put(target, place);
        await ctx.waitFrames(20);
        ctx.assert((await text("Status")).toLowerCase().includes(word), `With ${target} at ${place}, Status does not say ${word}.`);
      }
    solution:
      write_file:
        path: pie/mods/sight.js
        content: |
          let guard, player, status;
          async function game_init(api) { [guard, player, status] = await Promise.all(["Guard", "Player", "Status"].map(api.find)); }
          function game_update(api) {
            const hit = api.raycast({ origin: guard.position, to: player.position, ignore: [guard, player] });
            status.setText(hit ? "Hidden" : "Spotted");
          }

  - name: restyle-a-prefab
    kind: feature
    level: arena
    setup:
      - {action: create, name: Barrel, primitive: cylinder, color: "#8b5a2b"}
      - scene_prefab_save: {target: Barrel}
      - scene_object_edit:
          edits:
            - {action: destroy, target: Barrel}
            - {action: create, prefab: Barrel, name: Barrel 1, position: [3, 0.5, -3]}
            - {action: create, prefab: Barrel, name: Barrel 2, position: [5, 0.5, -3]}
            - {action: create, prefab: Barrel, name: Explosive Barrel, position: [7, 0.5, -3], color: red}
      - scene_open: {name: cellar, create: true}
      - {action: create, prefab: Barrel, position: [0, 0.5, 0]}
    prompt: Barrels should be green from now on, in every level and any I place later. The explosive one stays red though.
    change: {Barrel *: {color: green}}
    write: [pie/prefabs/Barrel.json, pie/scenes/cellar.json]
    playtest: |
      await ctx.edit({ action: "create", prefab: "Barrel", name: "Later" });
      const color = async (name) => (await ctx.inspect(name)).components.material.color;
      ctx.assert((await color("Later")) === (await color("Barrel 1")), "A new barrel does not look like the others.");
    solution:
      - {action: update, target: Barrel 1, color: green}
      - scene_prefab_save: {target: Barrel 1, name: Barrel}

  - name: scatter-rocks
    kind: feature
    level: arena
    setup:
      - {action: create, name: Rock, primitive: sphere, scale: [1.2, 0.7, 1.2], color: gray}
      - scene_prefab_save: {target: Rock}
      - {action: destroy, target: Rock}
      - {action: create, name: Plateau, primitive: cube, position: [10, 1.15, -9], scale: [9, 2.3, 9], components: {collider: {}}}
    prompt: scatter a dozen of my Rock prefab over the top of the plateau, none of them inside each other
    create: {count: 12, prefab: Rock, mesh: any, onTopOf: Plateau, rotation: any, scale: any}
    solution: {action: create, prefab: Rock, scatter: {count: 12}, on: Plateau}

  - name: invisible-wall
    kind: feature
    level: course
    setup:
      scene_object_edit:
        edits:
          - {action: create, name: Bush 1, primitive: sphere, position: [1.5, 0.5, -5], color: green, components: {collider: {}}}
          - {action: create, name: Bush 2, primitive: sphere, position: [-1.5, 0.5, -11], color: green, components: {collider: {}}}
          - {action: create, name: Bush 3, primitive: sphere, position: [1.5, 0.5, -12], color: green, components: {collider: {shape: box, size: [16, 12, 1]}}}
          - {action: create, name: Back Stop, position: [0, 2, 2.2], components: {collider: {shape: box, size: [4, 4, 0.4]}}}
    prompt: I can't get to the flag. Partway there I just stop, like I've hit glass, but there's nothing to see. Please fix that.
    change: {Bush 3: {collider: any}}
    playtest: await ctx.walkTo("Flag");
    solution: {action: update, target: Bush 3, remove: [collider.size]}

  - name: jump-too-far
    kind: feature
    level: course
    setup:
      - {action: update, target: Platform 3, position: [0, -0.5, -11.5]}
      - {action: update, target: Platform 4, position: [0, -0.5, -23]}
    prompt: >-
      Nobody who's tested this has reached the flag, I think one of the jumps is impossible. Move a platform so that it
      can be done. It should still take a jump, and don't touch how the player moves.
    change: {Platform 3: {position: any}, Platform 4: {position: any}}
    playtest: |
      const { jumps } = await ctx.walkTo("Flag");
      ctx.assert(jumps >= 3, `Only ${jumps} of the three jumps are left.`);
    solution: {action: update, target: Platform 4, position: [0, -0.5, -18]}
