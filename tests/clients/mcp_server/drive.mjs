// The official TypeScript client. Each line on stdin is a request, and each line on stdout its result.
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { mode, stdio, url, token } = JSON.parse(process.argv[2]);
const client = new Client(
  { name: "drive", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
let choice;
client.setRequestHandler("elicitation/create", async ({ params }) => ({
  action: "accept",
  content: { [params.requestedSchema.required[0]]: choice },
}));
await client.connect(
  stdio
    ? new StdioClientTransport(stdio)
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
);
console.log(JSON.stringify(client.getNegotiatedProtocolVersion()));
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  choice = request.choice;
  console.log(JSON.stringify(await (request.call ? client.callTool(request.call) : client.listTools())));
}
await client.close();
