"""Running users' JavaScript and TypeScript in V8.

- `compiler` turns one file into code that a sandbox can load (`compiler.js`, `rewrite.js`).
- `sandbox` is the worker's end of one context, and `v8_process` the process that holds it.
- `bridge.js` is a context's only link to the host. `promises.js` finds unhandled rejections, for every kind of code.
- `actions` (with `actions.js`) checks and runs the behavior-tree actions that mods and extensions register.

Each sandbox has a process to itself, which can be killed: V8's own timeout misses a loop after an `await`, some
builtins ignore it, and some abort the process.
"""
