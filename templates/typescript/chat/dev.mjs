// Runs `paperclip dev` and Vite together. When one ends, so does the other.
import { spawn } from 'node:child_process'
import { createServer } from 'vite'

const shell = process.platform === 'win32'
const gateway = spawn('paperclip', ['dev'], { stdio: 'inherit', shell })
gateway.on('exit', (code) => process.exit(code ?? 1))
process.on('exit', () => gateway.kill())

const vite = await createServer({ root: import.meta.dirname, clearScreen: false })
await vite.listen()
console.log(`The chat is at ${vite.resolvedUrls.local[0]}`)
