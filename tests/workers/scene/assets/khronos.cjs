// Prints, for the glTF files named, a JSON list of the errors that the Khronos validator finds.
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

async function errorsIn(path) {
  const { issues } = await validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0 });
  return issues.messages.filter((issue) => issue.severity === 0).map((issue) => ({ path, ...issue }));
}

Promise.all(process.argv.slice(2).map(errorsIn)).then((errors) => console.log(JSON.stringify(errors.flat())));
