from paperclip_protocol import Run, paperclip_action


@paperclip_action("refund", durable=True)
def refund(total: int, run: Run) -> str:
    run.delta("Looking. ")
    run.step("load", lambda step: run.delta("Found. "))
    run.delta("Asking. ")
    run.ask(f"Refund {total}?", bool, scope="refunds")
    run.sleep("cooling-off", 3 * 86_400_000)
    return run.step("pay", lambda step: step.key, once=True)
