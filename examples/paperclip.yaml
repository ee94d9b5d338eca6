# The gateway that `npm start` runs. Paths are relative to this file.
paperclip:
  log_level: warn
  # Generous, because a first run on a busy laptop is slow. The default is 500.
  handshake_timeout_ms: 5000

store:
  type: sqlite
  path: ${PAPERCLIP_DB}

agents:
  # The gateway starts this one, and restarts it if it exits. Without MODEL_URL, a stand-in answers.
  support:
    type: stdio
    command: [node, --import, tsx, support/main.ts]
    env:
      MODEL_URL: ${MODEL_URL:-}
      MODEL: ${MODEL:-}
      MODEL_API_KEY: ${MODEL_API_KEY:-}

  documents:
    type: stdio
    command: [node, --import, tsx, documents/main.ts]

  # This one is a server of its own. start.ts runs it on a free port, and sets the variable.
  kline-analyzer:
    type: http
    url: ${KLINE_ANALYZER_URL}

  clause-risks:
    type: stdio
    command: [node, --import, tsx, clause-risks/main.ts]

  # An agent reaches only those that its may_call lists.
  contract-review:
    type: stdio
    command: [node, --import, tsx, contract-review/main.ts]
    may_call: [documents, clause-risks]

  # Every decorated function in the folder is an action. Without Python, start.ts leaves it out.
  sales-analyzer-v2:
    type: stdio
    command: ['${PYTHON}', -m, paperclip_protocol, serve, sales-analyzer]
    env: { PYTHONPATH: ../python }

  # A JSON service that knows nothing of Paperclip. start.ts runs it on a free port.
  sentiment-classifier:
    type: rest
    actions:
      classify:
        url: ${SENTIMENT_URL}/classify
        method: POST
        body: { text: $.input.text, session: { id: $.context.user_id } }
        result: $.result
