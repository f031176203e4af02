// Drives the agent at argv[2] through Pi's own client: one prompt in the session at argv[3]. Prints what it then holds.
import { RpcClient } from "@earendil-works/pi-coding-agent";

const [cliPath, session, message] = process.argv.slice(2);
const client = new RpcClient({ cliPath, provider: "scripted", model: "alpha", args: ["--session", session] });
await client.start();
const events = await client.promptAndWait(message);
const messages = await client.getMessages();
console.log(JSON.stringify({ events: events.map((event) => event.type), messages }));
await client.stop();
