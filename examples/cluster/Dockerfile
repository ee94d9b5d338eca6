# Built from the repository's root, with the development packages that the example agents use.
# For a project of your own, start from the recipe in docs/guides/deploy.md.
FROM node:22-slim
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && install -d -o node /uploads
USER node
WORKDIR /app/examples/cluster
HEALTHCHECK --interval=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8000/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "/app/dist/cli/main.js", "serve", "--host", "0.0.0.0"]
