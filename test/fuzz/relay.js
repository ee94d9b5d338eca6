// A child agent that only joins its pipes to a loopback port, where the test answers for it.
import { connect } from 'node:net'

const socket = connect({ host: '127.0.0.1', port: Number(process.argv[2]), noDelay: true })
process.stdin.pipe(socket).pipe(process.stdout)
socket.on('close', () => process.exit())
