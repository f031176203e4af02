// V8 tells nobody of a rejection that nothing handles. Where the source shows that nothing can handle one, because
// the promise of an async function is dropped, the promise is handed to the bridge instead.
globalThis.watchingDropped = (code, nodes) => {
  const CHAINING = [".then", ".catch", ".finally"];
  const DROP_WHAT_A_CALLBACK_GIVES = [".forEach", "setTimeout", "setInterval", "queueMicrotask"];

  const isAsyncLiteral = (node) => Boolean(node?.async && !node.generator);
  const memberName = (key, computed) => (computed || !key.name ? undefined : `.${key.name}`);
  const nameOf = (node) => (node.type === "MemberExpression" ? memberName(node.property, node.computed) : node.name);

  /** Scopes are not followed, so a name is true only if everything that the file defines by it is async. */
  const defined = new Map();
  const define = (name, value) => name && defined.set(name, (defined.get(name) ?? true) && isAsyncLiteral(value));
  for (const node of nodes) {
    if (node.type === "FunctionDeclaration") define(node.id?.name, node);
    if (node.type === "VariableDeclarator") define(node.id.name, node.init);
    if (node.type === "AssignmentExpression") define(nameOf(node.left), node.right);
    if (node.key) define(memberName(node.key, node.computed), node.value);
  }

  const isAsync = (node) => isAsyncLiteral(node) || defined.get(nameOf(node));

  function givesNewPromise(node) {
    if (node.type === "ChainExpression") node = node.expression;
    while (node.type === "CallExpression" && CHAINING.includes(nameOf(node.callee))) node = node.callee.object;
    return node.type === "CallExpression" && isAsync(node.callee);
  }

  const insertions = [];
  const wrap = ({ start, end }, name) => insertions.push([start, ` __pie.${name}(`], [end, ")"]);
  for (const node of nodes) {
    if (node.type === "ExpressionStatement" && givesNewPromise(node.expression)) wrap(node.expression, "dropped");
    if (node.operator === "void" && givesNewPromise(node.argument)) wrap(node.argument, "dropped");
    if (node.type !== "CallExpression" || !node.arguments.length) continue;
    const [name, callback] = [nameOf(node.callee), node.arguments[0]];
    if (!DROP_WHAT_A_CALLBACK_GIVES.includes(name) || defined.has(name)) continue;
    const passesOneOn = callback.type === "ArrowFunctionExpression" && givesNewPromise(callback.body);
    if (isAsync(callback) || passesOneOn) wrap(callback, "dropping");
  }

  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([at, text], index) => code.slice(insertions[index - 1]?.[0] ?? 0, at) + text);
  return pieces.join("") + code.slice(insertions.at(-1)?.[0] ?? 0);
};
