// For the compiler: a file's imports, as calls of `__file`, which modules.js gives it. Every line stays where it was.
globalThis.importsOf = (tree, nodes, hasTypes) => {
  const nameOf = (node) => node.name ?? node.value;
  const isKey = (node, parent) => !parent.computed && !parent.shorthand && (parent.key === node || parent.property === node);
  const mentions = nodes.filter(({ node, parent }) => node.type === "Identifier" && !parent.type.startsWith("Import") && !isKey(node, parent));
  const mentioned = new Set(mentions.map(({ node }) => node.name));
  const used = new Set(mentions.filter(({ parent }) => parent.type !== "ExportSpecifier").map(({ node }) => node.name));
  const imports = [];
  const exported = new Map();
  let statements = "";

  for (const node of tree.body.filter(({ source }) => source)) {
    const specifiers = node.specifiers ?? [];
    const isImport = node.type === "ImportDeclaration";
    const isNeeded = ({ local }) => mentioned.has(local.name) || local.name.startsWith("game_");
    if (hasTypes && isImport && specifiers.length && !specifiers.some(isNeeded)) continue; // As tsc does: they are types.
    const number = imports.length;
    const found = { specifier: node.source.value, line: node.loc.start.line, names: [] };
    const from = `"pie:${number}/${/(\w*)(\.\w+)?$/.exec(found.specifier)[1]}";`;
    const bind = (name, local) => (statements += `import ${name ? `{${name} as ${local}}` : `* as ${local}`} from ${from}`);
    imports.push(found);
    for (const each of specifiers) {
      const theirs = isImport ? each.imported : each.local;
      const name = theirs ? nameOf(theirs) : each.type === "ImportDefaultSpecifier" && "default";
      const local = isImport ? each.local.name : `__passed${exported.size}`;
      bind(name, local);
      if (name && (!hasTypes || used.has(local))) found.names.push(name);
      if (!isImport || local.startsWith("game_")) exported.set(isImport ? local : nameOf(each.exported), local);
    }
    if (node.type === "ExportAllDeclaration") {
      bind(null, `__all${number}`);
      if (node.exported) exported.set(nameOf(node.exported), `__all${number}`);
      else [found.all, statements] = [true, `${statements}__file.exportAll(__all${number});`];
    } else if (!specifiers.length) statements += `import ${from}`;
  }

  /** `text` has neither imports nor exports. Sucrase makes each use of an imported name read its present value. */
  function linked(text, own) {
    const getters = [...own, ...exported].map(([name, local]) => `[${JSON.stringify(name)}]: () => ${local}`);
    const whole = `__file.export({${getters}});${statements}${text}`;
    if (!imports.length) return `"use strict";${whole}`;
    const { code } = parsers.transform(whole, { transforms: ["imports"], disableESTransforms: true });
    return code.replace(/require\('pie:(\d+)\/\w*'\)/g, "__file.import($1)");
  }

  return { imports, names: [...exported.keys()], linked };
};
