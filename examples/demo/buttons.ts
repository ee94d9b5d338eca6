// A click often changes the button under it, or takes it away. These two make that harmless.

/**
 * Drops the second click of a double click, which would land on the Retry that Stop has become, or
 * on the next question's Approve. A button with `data-repeats` takes every click.
 */
export function ignoreDoubleClicks(root: HTMLElement) {
  function drop(event: MouseEvent) {
    if (event.detail < 2 || !(event.target as Element).closest('button:not([data-repeats])')) return
    event.preventDefault()
    event.stopPropagation()
  }
  root.addEventListener('click', drop, { capture: true })
}

/** When what has the focus is removed, passes it to the nearest ancestor with a `tabIndex`. */
export function keepFocus(root: HTMLElement) {
  let focused: HTMLElement[] = []
  root.addEventListener('focusin', (event) => {
    focused = event.composedPath().filter((one) => one instanceof HTMLElement)
  })
  new MutationObserver(() => {
    if (document.activeElement !== document.body || focused[0]?.isConnected) return
    const heir = focused.find((one) => one.isConnected && one.hasAttribute('tabindex'))
    heir?.focus({ preventScroll: true })
  }).observe(root, { childList: true, subtree: true })
}
