// Calls twice with the official TypeScript client, whose user says yes and then no:
// approver.cjs MODE TOOL ARGUMENTS (URL | COMMAND...)
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [mode, name, given, command, ...args] = process.argv.slice(2);
(async () => {
  const client = new Client(
    { name: "editor", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: mode === "legacy" ? mode : { pin: mode } } },
  );
  const questions = [];
  client.setRequestHandler("elicitation/create", async ({ params }) =>
    questions.push(params.message) === 1 ? { action: "accept", content: { approve: true } } : { action: "decline" },
  );
  const overHttp = command.startsWith("http");
  await client.connect(overHttp ? new StreamableHTTPClientTransport(new URL(command)) : new StdioClientTransport({ command, args, env: process.env }));
  const call = () => client.callTool({ name, arguments: JSON.parse(given) });
  console.log(JSON.stringify({ results: [await call(), await call()], questions }));
  await client.close();
})();
