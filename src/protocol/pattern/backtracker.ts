/**
 * Matches by trying one path after another, for what an automaton cannot do: backreferences and
 * very large counts. Only the budget bounds its time.
 */
import { visitRegExpAST, type AST } from '@eslint-community/regexpp'
import { spend, TooCostly } from '../budget.js'
import { characterAt, characterTest, isAnchored, past, positionTest } from './atoms.js'

const MAX_OPEN_CHOICES = 200_000

/** What each group has matched, by the group's number. */
type Captures = readonly (string | undefined)[]
/** The rest of a match. It gives the captures if it succeeds, and may leave choices to try. */
type Rest = (at: number, captures: Captures) => Captures | undefined
type Matcher = (search: Search, at: number, captures: Captures, rest: Rest) => Captures | undefined

/** Holds the choices not yet tried in a list, so that long text cannot overflow the call stack. */
class Search {
  readonly text: string
  readonly #choices: (() => Captures | undefined)[] = []

  constructor(text: string) {
    this.text = text
  }

  /** The choice that was left last is tried first. */
  leave(choice: () => Captures | undefined): undefined {
    spend(10)
    if (this.#choices.push(choice) > MAX_OPEN_CHOICES) throw new TooCostly()
  }

  run(matcher: Matcher, at: number, captures: Captures): Captures | undefined {
    let found = matcher(this, at, captures, (_at, all) => all)
    while (!found && this.#choices.length > 0) found = this.#choices.pop()!()
    return found
  }
}

function groupsIn(node: AST.Node): AST.CapturingGroup[] {
  spend(node.raw.length * 5)
  const groups: AST.CapturingGroup[] = []
  visitRegExpAST(node, { onCapturingGroupEnter: (group) => void groups.push(group) })
  return groups
}

export function backtracker(tree: AST.Pattern, flags: string): (text: string) => boolean {
  const unicode = flags.includes('u')
  const numbers = new Map(groupsIn(tree).map((group, number) => [group, number]))

  function withCaptures(captures: Captures, changed: number[], text?: string): Captures {
    if (changed.length === 0) return captures
    spend(10 + 8 * numbers.size)
    const copy = [...captures]
    for (const number of changed) copy[number] = text
    return copy
  }

  function choice(alternatives: AST.Alternative[], backward: boolean): Matcher {
    const [first, ...others] = alternatives.map(({ elements }) =>
      (backward ? elements : [...elements].reverse()).reduce<Matcher>(
        (tail, element) => {
          const head = single(element, backward)
          return (search, at, captures, rest) => {
            spend(4)
            return head(search, at, captures, (next, now) => tail(search, next, now, rest))
          }
        },
        (_search, at, captures, rest) => rest(at, captures),
      ),
    )
    others.reverse()
    return (search, at, captures, rest) => {
      for (const other of others) search.leave(() => other(search, at, captures, rest))
      return first!(search, at, captures, rest)
    }
  }

  function single(node: AST.Element, backward: boolean): Matcher {
    switch (node.type) {
      case 'Group':
        return choice(node.alternatives, backward)
      case 'CapturingGroup': {
        const inner = choice(node.alternatives, backward)
        const own = [numbers.get(node)!]
        // `substring` takes its two ends in either order.
        return (search, at, captures, rest) =>
          inner(search, at, captures, (end, now) =>
            rest(end, withCaptures(now, own, search.text.substring(at, end))),
          )
      }
      case 'Backreference': {
        const number = numbers.get(node.resolved as AST.CapturingGroup)!
        return ({ text }, at, captures, rest) => {
          const wanted = captures[number] ?? ''
          spend(wanted.length >> 3)
          const end = backward ? at - wanted.length : at + wanted.length
          return text.substring(at, end) === wanted ? rest(end, captures) : undefined
        }
      }
      case 'Assertion': {
        if (!('alternatives' in node)) {
          const holds = positionTest(node, flags)
          return ({ text }, at, captures, rest) =>
            holds(text, at) ? rest(at, captures) : undefined
        }
        const inner = choice(node.alternatives, node.kind === 'lookbehind')
        return ({ text }, at, captures, rest) => {
          const found = new Search(text).run(inner, at, captures)
          return node.negate === !found ? rest(at, found ?? captures) : undefined
        }
      }
      case 'Quantifier':
        return node.greedy && node.element.type.startsWith('Character')
          ? longestRun(node, backward)
          : repeat(node, backward)
      default:
        return longestRun({ element: node, min: 1, max: 1 }, backward)
    }
  }

  /** Takes as many characters as fit, and gives them back one by one, with one open choice. */
  function longestRun(
    { element, min, max }: Pick<AST.Quantifier, 'element' | 'min' | 'max'>,
    backward: boolean,
  ): Matcher {
    const takes = characterTest(element, flags)
    return (search, at, captures, rest) => {
      let count = 0
      for (; count < max; count++) {
        const code = characterAt(search.text, at, backward, unicode)
        if (code < 0 || !takes(code)) break
        at = past(at, code, backward)
      }
      spend(2 * count)
      const giveBack = () => {
        if (--count > min) search.leave(giveBack)
        at = past(at, characterAt(search.text, at, !backward, unicode), !backward)
        return rest(at, captures)
      }
      if (count > min) search.leave(giveBack)
      return count < min ? undefined : rest(at, captures)
    }
  }

  function repeat({ element, min, max, greedy }: AST.Quantifier, backward: boolean): Matcher {
    const body = single(element, backward)
    const inside = groupsIn(element).map((group) => numbers.get(group)!)
    return (search, start, before, rest) => {
      const round = (count: number, at: number, captures: Captures): undefined => {
        const stop = () => rest(at, captures)
        // Each round begins with its groups unset, and an optional round must read something.
        const again = () =>
          body(search, at, withCaptures(captures, inside), (end, now) =>
            end === at && count >= min ? undefined : round(count + 1, end, now),
          )
        if (greedy && count >= min) search.leave(stop)
        if (count < max) search.leave(again)
        if (!greedy && count >= min) search.leave(stop)
      }
      return round(0, start, before)
    }
  }

  const whole = choice(tree.alternatives, false)
  const anchored = isAnchored(tree)
  return (text) => {
    const search = new Search(text)
    for (let at = 0; !search.run(whole, at, []);) {
      const code = characterAt(text, at, false, unicode)
      if (code < 0 || anchored) return false
      at = past(at, code, false)
    }
    return true
  }
}
