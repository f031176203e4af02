// Adds calls to a user's code, by which sandbox/promises.js learns what V8 does not say: which promises async
// functions give, and which promises are dropped. Every line stays where it was.
globalThis.rewritten = ({ code, tokens }, nodes, kind) => {
  const tokenAt = new Map(tokens.map((token, index) => [token.start, index]));
  const textOf = ({ start, end }) => code.slice(start, end);
  const tokenFrom = (position, text) => {
    let index = tokenAt.get(position);
    while (textOf(tokens[index]) !== text) index++;
    return tokens[index];
  };

  /** Of two at one place, what closes comes before what opens, and the inner node is inside. */
  const edits = [];
  const marked = (text) => ` /*<*/${text}/*>*/`;
  const open = (at, text, end = at) => edits.push({ at, end, text: marked(text), order: edits.length });
  const close = (at, text) => edits.push({ at, end: at, text: marked(text), order: -1 - edits.length });
  const wrap = ({ start, end }, before, after = ")") => (open(start, before), close(end, after));

  const isOpenLoop = ({ type, test }) => /WhileStatement$/.test(type) || (type === "ForStatement" && !test);
  const looping = new Set(nodes.filter(({ node }) => isOpenLoop(node)).map(({ within }) => within));

  /** A function cannot see its own promise, so it becomes a plain one that calls an async arrow. */
  function watchAsync(node, parent) {
    const facts = `${node.loc.start.line},${looping.has(node)}`;
    if (node.type === "ArrowFunctionExpression") return wrap(node, "(...__a)=>__pie.started((", `)(...__a),${facts})`);
    const isMethod = parent.type === "MethodDefinition" || parent.method;
    const keyword = tokenFrom((isMethod ? parent : node).start, "async");
    open(keyword.start, parent.type === "MethodDefinition" && !parent.static ? ";" : "", keyword.end);
    open(tokenFrom(node.start, "(").start, "(){return __pie.started((async");
    close(tokens[tokenAt.get(node.body.start) - 1].end, "=>");
    close(node.end, `)(...arguments),${facts})}`);
  }

  function isCallOf(node, name) {
    let root = node.callee;
    while (root?.type === "MemberExpression") root = root.object;
    return root !== node.callee && root.type === "Identifier" && root.name === name;
  }

  const isTested = (node, parent) =>
    parent.test === node || parent.operator === "!" || (parent.type === "LogicalExpression" && parent.left === node);

  /** In Pie's generator scripts only waits are yielded, and the other functions of ctx give their result at once. */
  const generator = nodes.find(({ node }) => node.generator && !node.async && node.id?.name === "run")?.node;
  const ctx = generator?.params[0]?.name;
  const isDirect = (node, parent, within) =>
    within?.generator &&
    within.params.some(({ name }) => name === ctx) &&
    isCallOf(node, ctx) &&
    parent.type !== "YieldExpression" &&
    !["then", "catch", "finally"].includes(parent.property?.name) &&
    !/^(log|nextFrame|wait(Frames|Seconds))$/.test(node.callee.property.name);

  for (const { node, parent, within } of nodes) {
    if (node.async && !node.generator) watchAsync(node, parent);
    if (kind !== "module") continue;
    if (node.type === "ExpressionStatement" && node.expression.type === "CallExpression") {
      if (node.expression.callee.type !== "Super") wrap(node.expression, "__pie.dropped(");
    }
    if (node.operator === "void") wrap(node.argument, "__pie.detached((", "))");
    if (node.type !== "CallExpression") continue;
    if (ctx && isDirect(node, parent, within)) wrap(node, "__pie.value(yield ");
    else if (isTested(node, parent) && isCallOf(node, "ctx")) wrap(node, "__pie.value(");
  }

  edits.sort((a, b) => a.at - b.at || a.order - b.order);
  const pieces = edits.map(({ at, text }, index) => code.slice(edits[index - 1]?.end ?? 0, at) + text);
  return pieces.join("") + code.slice(edits.at(-1)?.end ?? 0);
};
