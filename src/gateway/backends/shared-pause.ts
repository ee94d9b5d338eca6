/**
 * The pause of a stream that many attempts share. It is paused while any of them asks for that,
 * unless a reply with a deadline is awaited: the agent must not be blamed for the gateway's pause.
 */
export class SharedPause {
  readonly #apply: (paused: boolean) => void
  readonly #askers = new Set<unknown>()
  readonly #awaited = new Set<unknown>()
  #paused = false

  /** `apply` is called at each change. */
  constructor(apply: (paused: boolean) => void) {
    this.#apply = apply
  }

  get paused(): boolean {
    return this.#paused
  }

  /** Sets whether `asker` wants a pause. */
  ask(asker: unknown, wanted: boolean): void {
    this.#set(this.#askers, asker, wanted)
  }

  /** Sets whether the stream must flow for the sake of `reply`. */
  keepOpenFor(reply: unknown, awaited: boolean): void {
    this.#set(this.#awaited, reply, awaited)
  }

  #set(members: Set<unknown>, member: unknown, present: boolean): void {
    if (present) members.add(member)
    else members.delete(member)
    const paused = this.#askers.size > 0 && this.#awaited.size === 0
    if (paused !== this.#paused) this.#apply((this.#paused = paused))
  }
}
