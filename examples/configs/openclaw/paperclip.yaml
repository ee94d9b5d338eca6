# An OpenClaw that runs with the openclaw.json beside this file. See docs/reference/backends/openclaw.md.
agents:
  openclaw:
    type: openclaw
    url: http://127.0.0.1:18789
    token: ${OPENCLAW_GATEWAY_TOKEN}
    tools: [session_status, sessions_list, sessions_history]
