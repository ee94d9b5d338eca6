# Qwen on Ollama. Start Ollama, fetch the model, and then start the gateway:
#
#   OLLAMA_CONTEXT_LENGTH=32768 ollama serve
#   ollama pull qwen3:8b
#   paperclip serve --config qwen-ollama.yaml
#
# Ollama silently drops what does not fit its context, which by default may be only 4,096 tokens.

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
