// Opens a SQLite store, and kills itself before its nth call into the driver.
import { openDatabase } from '../../dist/gateway/stores/sqlite/database.js'
import { Statements } from '../../dist/gateway/stores/sqlite/statements.js'

const [path, nth] = process.argv.slice(2)
let calls = 0
for (const name of ['script', 'run']) {
  const original = Statements.prototype[name]
  Statements.prototype[name] = function (...args) {
    if (++calls === Number(nth)) process.kill(process.pid, 'SIGKILL')
    return original.apply(this, args)
  }
}
await openDatabase(path, 'normal')
