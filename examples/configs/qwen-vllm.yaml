# Qwen on vLLM. Start the model, and then the gateway:
#
#   VLLM_NO_USAGE_STATS=1 vllm serve Qwen/Qwen3-8B --host 127.0.0.1 --port 8001 --reasoning-parser qwen3
#   paperclip serve --config qwen-vllm.yaml
#
# vLLM's own default port, 8000, is the gateway's too.

resources:
  gpu: { memory_mb: 6000 } # what is left for requests once the weights are loaded

agents:
  qwen:
    type: openai
    url: http://127.0.0.1:8001/v1
    model: Qwen/Qwen3-8B
    # api_key: ${VLLM_API_KEY}
    memory_per_agent_mb: 1000
    retry: { max_attempts: 4, base_delay_ms: 1000 }

  # The same model, answering without thinking first.
  qwen-quick:
    type: openai
    url: http://127.0.0.1:8001/v1
    model: Qwen/Qwen3-8B
    options:
      chat_template_kwargs: { enable_thinking: false }
    memory_per_agent_mb: 500
    retry: { max_attempts: 4, base_delay_ms: 1000 }
