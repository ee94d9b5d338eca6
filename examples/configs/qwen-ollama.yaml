# Qwen on Ollama. Fetch the model, and then start the gateway:
#
#   ollama pull qwen3:8b
#   paperclip serve --config qwen-ollama.yaml

agents:
  qwen:
    type: openai
    url: http://127.0.0.1:11434/v1
    model: qwen3:8b
    # Match OLLAMA_NUM_PARALLEL, so that runs wait in the gateway's line, by priority.
    max_concurrent: 1
    retry: { max_attempts: 4, base_delay_ms: 1000 }
    # To answer without thinking first:
    # options: { reasoning_effort: none }
