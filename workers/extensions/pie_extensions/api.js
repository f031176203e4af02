// The `api` that an extension is given, and the jobs that the worker has it do. It shares a scope with actions.js.
(() => {
  "use strict";
  const { request, notify, describe, log, on } = __pie;
  const tools = new Map();
  const actions = new Actions();
  const hooks = { before: [], after: [], error: [] };
  const prompts = [];
  const running = new Map();
  const timers = new Map();
  let capabilities = [];
  let declared = false;
  let serial = 0;

  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  const asContent = (text) => [{ type: "text", text }];

  // The bridge fires all due timers in one step. With a step for each, the worker knows whose work a timer does.
  function startTimer(callback, delay, values, repeats) {
    if (typeof callback !== "function") throw new TypeError("A timer needs a function.");
    const timer = { id: ++serial, ms: Math.max(1, Math.min(Number(delay) || 0, 2 ** 31)) };
    notify("timer", timer);
    timers.set(timer.id, () => {
      if (repeats) notify("timer", timer);
      else timers.delete(timer.id);
      callback(...values);
    });
    return timer.id;
  }
  const clearTimer = (id) => void (timers.delete(id) && notify("clearTimer", { id }));
  Object.assign(globalThis, {
    setTimeout: (callback, delay, ...values) => startTimer(callback, delay, values, false),
    setInterval: (callback, delay, ...values) => startTimer(callback, delay, values, true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
  });

  function checkRegistration(method, fits, wanted) {
    if (declared) throw new Error(`${method} works only until the extension's own function has finished.`);
    if (!fits) throw new TypeError(`${method} takes ${wanted}.`);
  }

  function registerHook(method, kind, hook) {
    checkRegistration(method, typeof hook === "function", "a function");
    hooks[kind].push(hook);
  }

  function registerTool(tool) {
    const fits = typeof tool?.name === "string" && typeof tool.execute === "function";
    checkRegistration("registerTool", fits, "an object with a `name` and an `execute` function");
    if (tools.has(tool.name)) throw new Error(`It registers two tools named ${tool.name}.`);
    const where = describe(Object.assign(new Error(`The tool ${tool.name}`), { name: "" })).message;
    tools.set(tool.name, { tool, where });
  }

  function registerAction(action) {
    checkRegistration("registerAction", true);
    actions.register(action);
  }

  function appendSystemPrompt(text) {
    checkRegistration("appendSystemPrompt", typeof (text ?? "") === "string", "a string");
    if (text?.trim()) prompts.push(text.trim());
  }

  async function callHost(name, args) {
    if (typeof name !== "string" || !isObject(args ?? {})) {
      throw new TypeError("A call to the host takes a tool's name and an object of arguments.");
    }
    return await request("call", { name, arguments: args ?? {} });
  }

  function listCapabilities(namespace) {
    return JSON.parse(JSON.stringify(capabilities.filter(({ ns }) => !namespace || ns === namespace)));
  }

  /** Pie's after hooks expect `content`, whichever tool it was. */
  function asToolResult(result) {
    if (Array.isArray(result?.content)) return result;
    return { content: asContent(typeof result === "string" ? result : JSON.stringify(result)), details: result };
  }

  const jobs = {
    async activate(facts) {
      const exported = globalThis.__exports;
      const activate = typeof exported === "function" ? exported : exported?.default;
      if (typeof activate !== "function") {
        throw "It exports no function. Write `export default function (api) {}` or `module.exports = (api) => {}`.";
      }
      await activate({
        ...facts,
        isEditor: true,
        log,
        registerTool,
        registerAction,
        registerBeforeToolCall: (hook) => registerHook("registerBeforeToolCall", "before", hook),
        registerAfterToolCall: (hook) => registerHook("registerAfterToolCall", "after", hook),
        registerOnError: (hook) => registerHook("registerOnError", "error", hook),
        appendSystemPrompt,
        callHost,
        host: { listCapabilities, call: (_namespace, name, args) => callHost(name, args) },
      });
    },

    declare() {
      declared = true;
      const { before, after, error } = hooks;
      const counts = { before: before.length, after: after.length, error: after.length + error.length };
      return {
        tools: [...tools.values()].map(({ tool, where }) => ({ where, properties: { ...tool, name: tool.name } })),
        hooks: Object.keys(counts).filter((kind) => counts[kind]),
        prompts,
        actions: actions.declared(),
      };
    },

    tool({ name, callId, arguments: args }, signal, id) {
      if (!tools.has(name)) throw `It did not register ${name} when it was started again.`;
      const onUpdate = (update) => {
        const { content, details, fraction } = typeof update === "string" ? { content: asContent(update) } : update;
        const message = content?.map((block) => block.text ?? "").join("");
        const done = Number.isFinite(fraction) ? Math.max(0, Math.min(fraction, 1)) : undefined;
        notify("progress", { id, progress: { message, fraction: done, data: details } });
      };
      return tools.get(name).tool.execute(callId, args, signal, onUpdate);
    },

    action: ({ start, scope }, signal) => actions.run(start, scope, signal),

    async before({ name, arguments: args, context }, signal) {
      let rewritten;
      for (const hook of hooks.before) {
        const answer = await hook(name, rewritten ?? args, { ...context, signal });
        if (answer?.block) {
          return { block: String(answer.reason ?? (typeof answer.block === "string" ? answer.block : "")) };
        }
        if (isObject(answer) && "replace" in answer) {
          if (!isObject(answer.replace)) throw "A before hook's `replace` must be an object of arguments.";
          rewritten = answer.replace;
        }
      }
      return { arguments: rewritten };
    },

    async after({ name, arguments: args, result = null, context }, signal) {
      let replace = false;
      for (const hook of hooks.after) {
        const answer = await hook(name, args, asToolResult(result), false, { ...context, signal });
        if (isObject(answer) && "replace" in answer) [replace, result] = [true, answer.replace];
      }
      return replace ? { replace, result } : {};
    },

    async error({ name, arguments: args, error, context }, signal) {
      const result = { content: asContent(error.message), details: error, isError: true };
      const told = { ...context, signal, toolName: name, args };
      for (const hook of hooks.error) await hook(Object.assign(new Error(), error), told);
      for (const hook of hooks.after) await hook(name, args, result, true, told);
    },
  };

  on("start", async ({ id, kind, data }) => {
    running.set(id, new AbortSignal());
    try {
      notify("done", { id, value: await jobs[kind](data, running.get(id), id) });
    } catch (error) {
      notify("done", { id, error: describe(error) });
    } finally {
      running.delete(id);
    }
  });
  on("abort", (id) => running.has(id) && AbortSignal.abort(running.get(id)));
  on("timer", (id) => timers.get(id)?.());
  on("capabilities", (given) => (capabilities = given));
})();
