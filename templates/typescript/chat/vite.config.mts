import { defineConfig } from 'vite'

const { PORT, PAPERCLIP_PORT } = process.env

export default defineConfig({
  resolve: { dedupe: ['react'] },
  server: {
    // The gateway has no login yet, so whoever can reach this server can use the agent.
    host: '127.0.0.1',
    port: Number(PORT || 5173),
    proxy: { '/api/paperclip': `http://127.0.0.1:${PAPERCLIP_PORT || 8000}` },
  },
})
