"""Two actions: on stdio, or with the argument `http` under uvicorn, which writes its port."""

import os
import socket
import sys
from pathlib import Path

from paperclip_protocol import Agent

tools = Path(__file__).with_name("tools")
agent = Agent(tools, scope_secret=os.environ["SECRET"], park_after_ms=200)
if sys.argv[1:] == ["http"]:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(agent, log_level="warning")).run([listener])
else:
    agent.serve_stdio()
