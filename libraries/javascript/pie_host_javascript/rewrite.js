// Adds calls to a user's code, by which promises.js learns what V8 does not say: which promises async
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

  const isAsync = ({ node }) => node.async || node.init?.async;
  const asyncNames = new Set(nodes.filter(isAsync).flatMap(({ node }) => node.id?.name ?? []));
  const mayGivePromise = (node) => isCallOf(node, kind === "module" ? "ctx" : "api") || asyncNames.has(node.callee.name);

  const predicateOf = ({ callee, arguments: given }) =>
    /^(filter|every|some|find(Last)?(Index)?|sort|toSorted)$/.test(callee?.property?.name) ? given[0] : undefined;
  const predicates = new Set(nodes.map(({ node }) => predicateOf(node)));

  const isTested = (node, parent) =>
    parent.test === node ||
    parent.operator === "!" ||
    (parent.type === "LogicalExpression" && parent.left === node) ||
    (parent.body === node && predicates.has(parent));

  /** In Pie's generator scripts only waits are yielded, and the other functions of ctx give their result at once. */
  const generator = nodes.find(({ node }) => node.generator && !node.async && node.id?.name === "run")?.node;
  const ctx = kind === "module" && generator?.params[0]?.name;
  const isDirect = (node, parent, within) =>
    within?.generator &&
    within.params.some(({ name }) => name === ctx) &&
    isCallOf(node, ctx) &&
    parent.type !== "YieldExpression" &&
    !["then", "catch", "finally"].includes(parent.property?.name) &&
    !/^(log|nextFrame|wait(Frames|Seconds))$/.test(node.callee.property.name);

  for (const { node, parent, within } of nodes) {
    if (predicates.has(node) && (node.async || asyncNames.has(node.name))) wrap(node, "__pie.predicate(");
    if (node.async && !node.generator) watchAsync(node, parent);
    if (node.type === "ExpressionStatement" && node.expression.type === "CallExpression") {
      if (node.expression.callee.type !== "Super") wrap(node.expression, "__pie.dropped(");
    }
    if (node.operator === "void") wrap(node.argument, "__pie.detached((", "))");
    if (node.type !== "CallExpression") continue;
    if (ctx && isDirect(node, parent, within)) wrap(node, "__pie.value(yield ");
    else if (isTested(node, parent) && mayGivePromise(node)) wrap(node, "__pie.value(");
  }

  edits.sort((a, b) => a.at - b.at || a.order - b.order);
  const pieces = edits.map(({ at, text }, index) => code.slice(edits[index - 1]?.end ?? 0, at) + text);
  return pieces.join("") + code.slice(edits.at(-1)?.end ?? 0);
};
