/**
 * Matches by following every path through a pattern at once, so each character is read once. The
 * sets of paths that it meets are kept as states, which makes a character cost one look-up.
 * A lookaround is an automaton of its own, run from the position that asks for it.
 */
import type { AST } from '@eslint-community/regexpp'
import { spend } from '../budget.js'
import {
  characterAt,
  characterTest,
  isAnchored,
  isEnd,
  isStart,
  past,
  positionTest,
  type CharacterTest,
  type PositionTest,
} from './atoms.js'

/** Goes on to all of `next`, after reading a character that `reads` takes, or if `asks` holds. */
interface Node {
  next: number[]
  reads?: CharacterTest
  asks?: PositionTest
}

/** The node at which a match is complete. */
const MATCH = 0
/** Roughly the bytes that an automaton may keep in states. Past that it forgets them all. */
const MAX_KEPT = 1_000_000

type Answers = ReadonlyMap<PositionTest, boolean>
const NO_ANSWERS: Answers = new Map()
const INSIDE_THE_TEXT: Answers = new Map([
  [isStart, false],
  [isEnd, false],
])

class State {
  /** Set if the paths depend on the position, which then leads to `ifSo` or `ifNot`. */
  asks: PositionTest | undefined = undefined
  ifSo: State | undefined = undefined
  ifNot: State | undefined = undefined
  matched = false
  /** Nothing is to be asked or decided here. */
  onlyReads = false
  readers: Node[] = []
  /** The state that follows, by character group: inside the text, and at either end of it. */
  after: (State | undefined)[] = []
  afterLast: (State | undefined)[] = []
  readonly entries: number[]
  readonly answers: Answers

  constructor(entries: number[], answers: Answers) {
    this.entries = entries
    this.answers = answers
  }
}

export class Automaton {
  readonly #flags: string
  readonly #unicode: boolean
  readonly #backward: boolean
  readonly #nodes: Node[] = [{ next: [] }]
  readonly #entry: number
  readonly #characterTests = new Map<string, CharacterTest>()
  readonly #positionTests = new Map<string, PositionTest>()
  /** Characters that no test tells apart share a group. Pages of 256 characters; 0 is unknown. */
  readonly #groupPages: (Uint32Array | undefined)[] = [new Uint32Array(256)]
  readonly #groups = new Map<string, number>()
  readonly #states = new Map<string, State>()
  #first: State | undefined
  #kept = 0

  constructor(tree: AST.Pattern | AST.LookaroundAssertion, flags: string) {
    this.#flags = flags
    this.#unicode = flags.includes('u')
    this.#backward = tree.type === 'Assertion' && tree.kind === 'lookbehind'
    this.#entry = this.#choice(tree.alternatives, MATCH)
    if (tree.type === 'Pattern' && !isAnchored(tree)) {
      const search = [this.#entry]
      this.#entry = this.#add({ next: search })
      search.push(this.#add({ next: [this.#entry], reads: () => true }))
    }
  }

  matches(text: string, from: number): boolean {
    const backward = this.#backward
    const unicode = this.#unicode
    const pages = this.#groupPages
    const latin = pages[0]!
    const last = text.length - 1
    let state = (this.#first ??= this.#stateOf([this.#entry], NO_ANSWERS))
    let steps = 0
    for (let at = from; ; steps += 2) {
      while (state.asks !== undefined) {
        state = state.asks(text, at)
          ? (state.ifSo ??= this.#answer(state, true))
          : (state.ifNot ??= this.#answer(state, false))
        steps++
      }
      if (state.matched || state.readers.length === 0) break
      // The same as below, for the common case: known characters that lead to known states.
      while (!backward && at < last) {
        const unit = text.charCodeAt(at)
        const next: State | undefined = unit < 256 ? state.after[latin[unit]!] : undefined
        if (next === undefined || !next.onlyReads) break
        state = next
        at++
        steps++
      }
      const code = characterAt(text, at, backward, unicode)
      if (code < 0) break
      const group = pages[code >> 8]?.[code & 255] || this.#groupOf(code)
      at = past(at, code, backward)
      state =
        at > 0 && at < text.length
          ? (state.after[group] ??= this.#read(state, code, INSIDE_THE_TEXT))
          : (state.afterLast[group] ??= this.#read(state, code, NO_ANSWERS))
      if (steps > 10_000) {
        spend(steps)
        steps = 0
      }
    }
    spend(steps + 2)
    return state.matched
  }

  #add(node: Node): number {
    spend(30)
    return this.#nodes.push(node) - 1
  }

  #choice(alternatives: AST.Alternative[], then: number): number {
    const next = alternatives.map(({ elements }) =>
      (this.#backward ? elements : [...elements].reverse()).reduce(
        (rest, element) => this.#element(element, rest),
        then,
      ),
    )
    return this.#add({ next })
  }

  #element(element: AST.Element, then: number): number {
    const { raw } = element
    switch (element.type) {
      case 'Group':
      case 'CapturingGroup':
        return this.#choice(element.alternatives, then)
      case 'Quantifier':
        return this.#repeat(element, then)
      case 'Assertion': {
        const asks = this.#positionTests.get(raw) ?? this.#assertion(element)
        this.#positionTests.set(raw, asks)
        return this.#add({ next: [then], asks })
      }
      default: {
        const reads = this.#characterTests.get(raw) ?? characterTest(element, this.#flags)
        this.#characterTests.set(raw, reads)
        return this.#add({ next: [then], reads })
      }
    }
  }

  #repeat({ element, min, max }: AST.Quantifier, then: number): number {
    let entry = then
    if (max === Infinity) {
      const loop = [then]
      entry = this.#add({ next: loop })
      loop.push(this.#element(element, entry))
    } else {
      for (let count = min; count < max; count++) {
        entry = this.#add({ next: [then, this.#element(element, entry)] })
      }
    }
    for (let count = 0; count < min; count++) entry = this.#element(element, entry)
    return entry
  }

  #assertion(node: AST.Assertion): PositionTest {
    if (!('alternatives' in node)) return positionTest(node, this.#flags)
    const inner = new Automaton(node, this.#flags)
    return (text, at) => inner.matches(text, at) !== node.negate
  }

  #groupOf(code: number): number {
    spend(40 + 4 * this.#characterTests.size)
    const verdicts = [...this.#characterTests.values()].map((test) => Number(test(code))).join('')
    const group = this.#groups.get(verdicts) ?? this.#groups.size + 1
    this.#groups.set(verdicts, group)
    if (!this.#groupPages[code >> 8]) spend(2_000)
    const page = (this.#groupPages[code >> 8] ??= new Uint32Array(256))
    return (page[code & 255] = group)
  }

  #read({ readers }: State, code: number, answers: Answers): State {
    spend(40 + 20 * readers.length)
    const entries = new Set<number>()
    for (const { reads, next } of readers) if (reads!(code)) entries.add(next[0]!)
    return this.#stateOf(
      [...entries].sort((a, b) => a - b),
      answers,
    )
  }

  #stateOf(entries: number[], answers: Answers): State {
    if (this.#kept > MAX_KEPT) {
      this.#states.clear()
      this.#first = undefined
      this.#kept = 0
    }
    const key = `${answers.size}:${entries.join()}`
    const state = this.#states.get(key) ?? this.#follow(new State(entries, answers))
    this.#states.set(key, state)
    return state
  }

  #answer({ entries, answers, asks }: State, holds: boolean): State {
    return this.#follow(new State(entries, new Map(answers).set(asks!, holds)))
  }

  /** Fills in a state, by following its entries as far as they go without reading. */
  #follow(state: State): State {
    const reached = new Set(state.entries)
    for (const index of reached) {
      const node = this.#nodes[index]!
      const holds = node.asks ? state.answers.get(node.asks) : true
      if (holds === undefined) state.asks ??= node.asks
      else if (node.reads) state.readers.push(node)
      else if (holds) for (const next of node.next) reached.add(next)
    }
    state.matched = reached.has(MATCH)
    state.onlyReads = !state.asks && !state.matched && state.readers.length > 0
    const size = reached.size + state.answers.size
    this.#kept += 500 + 16 * size
    spend(250 + 10 * size)
    return state
  }
}
