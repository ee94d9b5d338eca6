import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { sentimentService } from './service.js'

const server = createServer(sentimentService)
server.listen(Number(process.env.PORT || 5000), '127.0.0.1', () => {
  const { port } = server.address() as AddressInfo
  console.log(`sentiment-classifier is listening at http://127.0.0.1:${port}/classify`)
})
