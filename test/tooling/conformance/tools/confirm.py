from paperclip_protocol import Run, paperclip_action


@paperclip_action("confirm")
def confirm(count: int, run: Run) -> int:
    run.progress(50)
    return count + run.ask("How many more?", int)
