import { createRoot } from 'react-dom/client'
import { App } from './app.js'
import './base.css'
import './pages.css'
import './run/run.css'
import './lists.css'

createRoot(document.getElementById('root')!).render(<App />)
