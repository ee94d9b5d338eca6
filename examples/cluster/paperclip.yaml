# Every gateway of the cluster runs this same file.
server:
  trust_proxy: true

paperclip:
  # Generous, because a first run on a busy laptop is slow. The default is 500.
  handshake_timeout_ms: 5000

# compose.postgres.yaml sets these.
store:
  type: ${STORE_TYPE:-redis}
  url: ${STORE_URL:-redis://valkey:6379}

# Gateways on one machine can share a folder. Across machines, use uploads.s3.
uploads:
  path: ${UPLOADS_PATH:-.paperclip/uploads}

auth:
  jwt: { secret: '${JWT_SECRET}' }

# Each gateway starts its own copy of these.
agents:
  documents:
    type: stdio
    command: [node, --import, tsx, ../documents/main.ts]

  clause-risks:
    type: stdio
    command: [node, --import, tsx, ../clause-risks/main.ts]

  contract-review:
    type: stdio
    command: [node, --import, tsx, ../contract-review/main.ts]
    may_call: [documents, clause-risks]
