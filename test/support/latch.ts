/** A promise, and the function that resolves it. It needs no test runner. */
export function latch<Value = void>() {
  let open!: (value: Value) => void
  return { opened: new Promise<Value>((resolve) => (open = resolve)), open }
}
