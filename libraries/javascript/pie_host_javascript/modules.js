// Runs the files that some code imports, each once, under its own name. The first of `files` is that code.
// It gives that one's `__file`. As with ES modules, a file's exports are there before it runs, so imports may form a cycle.
(files) => {
  "use strict";
  const opened = new Map();
  globalThis.__importedCode = files.map(({ code }) => code ?? "").join("\n");

  function open(number) {
    const namespace = Object.create(null, { __esModule: { value: true } });
    const define = (name, get) =>
      Object.defineProperty(namespace, name, {
        get,
        set() {
          throw new TypeError(`Only ${files[number].name} can assign to its \`${name}\`. Export a function that does, or an object to change.`);
        },
        enumerable: true,
        configurable: true,
      });
    opened.set(number, namespace);
    return {
      namespace,
      export: (getters) => Object.entries(getters).forEach(([name, get]) => define(name, get)),
      exportAll(other) {
        for (const name of Object.keys(other)) if (name !== "default" && !(name in namespace)) define(name, () => other[name]);
      },
      import(place) {
        const wanted = files[number].imports[place];
        const { name, code } = files[wanted];
        // biome-ignore lint/security/noGlobalEval: It is the user's own code, and this gives its stack lines its name.
        if (!opened.has(wanted)) (0, eval)(`(function (__file) {${code}\n})\n//# sourceURL=${name}`)(open(wanted));
        return opened.get(wanted);
      },
      /** A mod may have its hooks from another file. */
      publishHooks() {
        for (const name of Object.keys(namespace)) if (name.startsWith("game_")) globalThis[name] ??= namespace[name];
      },
    };
  }

  return open(0);
};
