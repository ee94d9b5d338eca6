/** Tells the rig where this program listens, and ties the program's life to the rig's. */
export function announce(url: string): void {
  console.log(JSON.stringify({ msg: 'listening', url }))
  process.once('disconnect', () => process.exit())
}
