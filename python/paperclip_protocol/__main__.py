"""`python -m paperclip_protocol serve tools/`"""

import argparse
import sys
from pathlib import Path

from ._agent import Agent
from ._folder import NoActions, agent_id_of
from ._stdio import take_pipes


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m paperclip_protocol")
    serve = parser.add_subparsers(required=True, dest="command").add_parser(
        "serve", help="serve actions to a gateway, over stdio"
    )
    serve.add_argument("path", help="a .py file, or a folder of them")
    serve.add_argument("--agent-id", help="the name in the contract (default: made from the path)")
    serve.add_argument("--version", help="the contract's version (default: made from its content)")
    serve.add_argument(
        "--park-after-ms",
        type=int,
        default=1000,
        help="how long a durable run may only wait before it is parked (default: 1000)",
    )
    arguments = parser.parse_args()
    # First, since a module may print as it is imported.
    take_pipes()
    agent_id = arguments.agent_id or agent_id_of(Path(arguments.path).resolve())
    try:
        agent = Agent(
            arguments.path,
            agent_id=agent_id,
            version=arguments.version,
            park_after_ms=arguments.park_after_ms,
        )
    except NoActions as error:
        sys.exit(str(error))
    agent.serve_stdio()


if __name__ == "__main__":
    main()
