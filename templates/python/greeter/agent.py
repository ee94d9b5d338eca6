from contract import GreetInput, GreetOutput

from paperclip_protocol import Run, paperclip_action


@paperclip_action("greet", idempotent=True)
def greet(request: GreetInput, run: Run) -> GreetOutput:
    """Greets someone by name."""
    # Call your model here. run.delta streams text to the caller; run.cancelled is set on Stop.
    greeting = f"Hello, {request.name}"
    run.delta(greeting)
    return GreetOutput(greeting)
