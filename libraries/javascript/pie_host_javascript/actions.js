// Declarations that the api of a mod and of an extension both begin with.

/** As in a browser. Bare V8 lacks it. */
class AbortSignal {
  aborted = false;
  reason = undefined;
  onabort = null;
  #listeners = new Set();

  addEventListener(type, listener) {
    if (type === "abort") this.#listeners.add(listener);
  }
  removeEventListener(type, listener) {
    if (type === "abort") this.#listeners.delete(listener);
  }
  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }
  static abort(signal) {
    signal.aborted = true;
    signal.reason = Object.assign(new Error("The call was cancelled."), { name: "AbortError" });
    for (const listener of [signal.onabort, ...signal.#listeners]) {
      if (listener) queueMicrotask(() => listener.call(signal, { type: "abort", target: signal }));
    }
  }
}

const keyOf = (name, treeId) => (treeId == null ? name : JSON.stringify([name, treeId]));

/** The actions that one mod or extension has registered. */
class Actions {
  #registered = new Map();

  register(action) {
    if (typeof action?.name !== "string" || typeof action.execute !== "function") {
      throw new TypeError("registerAction takes an object with a `name` and an `execute` function.");
    }
    if (/Generator/.test(action.execute[Symbol.toStringTag])) {
      throw new TypeError(`The execute of ${action.name} is a generator, so it would never run. Make it async, with \`long: true\`.`);
    }
    const key = keyOf(action.name, action.treeId);
    if (this.#registered.has(key)) throw new Error(`It registers two actions named ${action.name}.`);
    this.#registered.set(key, action);
  }

  declared() {
    return [...this.#registered.values()].map(({ execute, ...fields }) => fields);
  }

  /** `scope` is the tree that it was registered for, if any. What it throws fails the action, and a playtest.
   *  The result is a promise only if the action gave one. */
  run({ id, action: name, treeId, arguments: args }, scope, signal) {
    let blackboardUpdates;
    const set = (key, value = null) => void (blackboardUpdates = { ...blackboardUpdates, ...__pie.sendable({ [key]: value }) });
    const failed = (error) => ({ id, status: "failure", broken: true, error: __pie.describe(error).message });
    const returned = (result) => {
      const status = result === false ? "failure" : "success";
      if (result === undefined && !blackboardUpdates) return { id, status };
      return JSON.parse(JSON.stringify({ id, status, result, blackboardUpdates }));
    };
    try {
      const action = this.#registered.get(keyOf(name, scope));
      if (!action) throw `It did not register ${name} when it was started again.`;
      const result = action.execute(args, { treeId, signal, set });
      return typeof result?.then === "function" ? Promise.resolve(result).then(returned).catch(failed) : returned(result);
    } catch (error) {
      return failed(error);
    }
  }
}
