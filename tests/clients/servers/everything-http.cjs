// The real server-everything over HTTP, on the given port. Its own launcher would listen beyond loopback.
const { randomUUID } = require("node:crypto");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { createServer } = require("@modelcontextprotocol/server-everything/dist/server/index.js");

const sessions = new Map();

async function newSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await createServer().server.connect(transport);
  return transport;
}

require("node:http")
  .createServer(async (request, response) => {
    const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await newSession());
    await transport.handleRequest(request, response);
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
