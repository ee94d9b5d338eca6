paperclip:
  handshake_timeout_ms: 20000
agents:
  words:
    type: stdio
    command: [node, agent.mjs]
