# docs/reference/transports/teams.md says where these values come from.
teams:
  app_id: ${TEAMS_APP_ID}
  tenant_id: ${TEAMS_TENANT_ID}
  client_secret: ${TEAMS_CLIENT_SECRET}
  visible_to_scope: teams:read

# Guards every other route. Without it, the gateway refuses whatever comes through a proxy.
auth:
  jwt:
    secret: ${JWT_SECRET}

agents:
  teams-responder:
    type: stdio
    command: [node, --import, tsx, main.ts]
