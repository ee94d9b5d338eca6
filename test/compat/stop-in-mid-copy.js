// Loaded into `paperclip store copy`, which then stands still once it has reported some progress.
const report = console.error
console.error = (text) => {
  report(text)
  if (/Copying: [1-9]0%/.test(text)) process.kill(process.pid, 'SIGSTOP')
}
